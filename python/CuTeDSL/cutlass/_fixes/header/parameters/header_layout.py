"""With 32-bit strides, 64-bit shapes or a tuple of integers, the kernel gets other values than C sent, and the call
returns 0.

The DSL's header generator ignores the width of each SymInt, and takes all Python integers for static. This declares
tensors, sequences and structs as the object reads them.
"""

from cutlass_dsl_fixed.cabi.c_text import CParameter
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.signature.parameters import Pointer, Scalar
from cutlass_dsl_fixed.upstream import targets

from .argument_lists import HeaderArgument, lists_of, type_namer

CHANGES_RESULTS = True


@step(targets.DECLARE_ARGUMENTS)
def declare_tensors_as_the_object_reads_them(arguments: list[HeaderArgument], prefix: str) -> None:
    for argument in arguments:
        if (described := argument.described) and not isinstance(described.kind, Scalar | Pointer):
            argument.lists = lists_of(CParameter(described, described.name, type_namer(prefix)))
