"""`cute.gemm` and `mma_atom_call` with a D that is not C put the result in C, and leave D as it was.

The compiler always accumulates in C. So unless the two are plainly the same, the MMA accumulates in a copy of C, which
then goes to D. A warpgroup's MMA runs on after the call, between the program's own fence and wait, so it can take no
copy and is refused. Accumulators in tensor memory are left alone.
"""

import math
from collections.abc import Callable
from typing import Any

from cutlass_dsl_fixed.ir.layouts import leaves, shape_and_stride
from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3689

_OPERATIONS = "cutlass._mlir.dialects._cute_ops_gen"


@wraps(f"{_OPERATIONS}:gemm")
def write_d_in_a_gemm(mma_atom: Any, d: Any, a: Any, b: Any, c: Any, *, original: Original, **where: Any) -> Any:
    return _write_d(mma_atom, d, c, lambda d, c: original(mma_atom, d, a, b, c, **where), where)


@wraps(f"{_OPERATIONS}:mma_atom_call")
def write_d_in_a_call(atom: Any, d: Any, a: Any, b: Any, c: Any, *, original: Original, **where: Any) -> Any:
    return _write_d(atom, d, c, lambda d, c: original(atom, d, a, b, c, **where), where)


def _write_d(atom: Any, d: Any, c: Any, multiply: Callable[[Any, Any], Any], where: dict[str, Any]) -> Any:
    if d is c or not _can_be_copied(str(d.type), str(c.type)):
        return multiply(d, c)
    from cutlass import cute
    from cutlass.cute.tensor import _Tensor

    from .aliasing import are_apart, are_the_same

    if are_the_same(d, c):
        return multiply(d, c)
    if "sm90.mma" in str(atom.type):
        if are_apart(d, c):
            raise user_error(
                "a warpgroup MMA accumulates in place, so this call would write C and leave D as it is. Copy C into D "
                "before `warpgroup.fence()`, and pass D as both."
            )
        return multiply(d, c)
    log_change("gemm-destination", "puts an MMA's result in D and keeps C")
    result, addend = _Tensor(d, **where), _Tensor(c, **where)
    # Not D itself, which may overlap A, B or C.
    accumulator = cute.make_rmem_tensor(addend.shape, addend.element_type, **where)
    cute.basic_copy(addend, accumulator, **where)
    operation = multiply(accumulator.value, accumulator.value)
    cute.basic_copy(accumulator, result, **where)
    return operation


def _can_be_copied(d: str, c: str) -> bool:
    """Whether the tensors of these types are outside tensor memory, and have as many elements of one type."""
    if ", tmem" in d + c or d.partition(",")[0] != c.partition(",")[0]:
        return False
    return _size(d) == _size(c) != 0


def _size(tensor: str) -> int:
    """0 if it is not static."""
    layout = shape_and_stride(tensor)
    return math.prod(each.number or 0 for each in leaves(layout[0])) if layout else 0
