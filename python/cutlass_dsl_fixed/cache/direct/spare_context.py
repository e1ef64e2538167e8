"""The MLIR context of a direct hit serves the next compile too, since a new one has to load every dialect.

A hit leaves only types in it. A context in which a program was traced or parsed is never passed on. Of all types, only
LLVM's named structs can be noticed later: a name can have one body, and a second use of it gets a number.
"""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

_NAMES = "_struct_names_of_this_compile"  # On a context that was passed on.
_spare: list[Any] = []  # At most one.


def keep(context: Any, argument_types: list[Any]) -> None:
    if any('struct<"' in str(each) for each in argument_types):
        return
    kind: Any = type(context)
    if "__new__" not in vars(kind):

        def spare_or_new(asked: Any, *args: Any, **kwargs: Any) -> Any:
            if _spare and type(_spare[0]) is asked and _is_the_dsls_compile(sys._getframe(1)):
                return _entered(_spare.pop())
            return super(kind, asked).__new__(asked, *args, **kwargs)

        kind.__new__ = staticmethod(spare_or_new)
    _spare[:] = [context]


def _is_the_dsls_compile(frame: FrameType) -> bool:
    """It makes its context in a `with`, under the compile lock."""
    return (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("cutlass.base_dsl.dsl", "generate_mlir")


@contextlib.contextmanager
def _entered(context: Any) -> Iterator[Any]:
    """Not the context itself, which Python would initialise again."""
    setattr(context, _NAMES, set())
    with context:
        yield context


def struct_without_a_number(name: str | None = None, fields: Any = (), packed: bool = False) -> Any:
    """At the first use of a name in a compile, the struct that a new context would give. Otherwise None."""
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import llvm

    names = getattr(ir.Context.current, _NAMES, None)
    if name is None or names is None or name in names:
        return None
    names.add(name)
    struct = llvm.StructType.get_identified(name)
    try:
        struct.set_body(fields, packed=packed)
    except ValueError:  # The program has given that name another body.
        return None
    return struct
