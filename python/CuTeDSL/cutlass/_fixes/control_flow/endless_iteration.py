"""`sum(t)`, `list(t)` and any other iteration over a tensor or a pointer trace for ever.

Python iterates over such an object by asking for items 0, 1, 2 and so on until it gets an IndexError, which never
comes. An `__iter__` would do harm: the DSL's `min` and `max` look for one, and so do programs that flatten arguments.
Nor can every index be checked, since programs do index past the end of a view.
"""

import dis
import sys
from types import FrameType
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.overlay.wrapping import outer_frame
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

# An iteration may have another end, as in `zip(range(4), pointer)`, so it is not refused at its start.
MOST_ITEMS = 4096
_MOST_WRAPPERS = 8

_SUBSCRIPT = next(each for each in dis.get_instructions(lambda a, b: a[b]) if each.opname.startswith("BINARY"))


@wraps("cutlass.cute.tensor:_Tensor.__getitem__")
@wraps("cutlass.cute.tensor:TensorSSA.__getitem__")
@wraps("cutlass.cute.core:_Pointer.__getitem__")
@wraps("cutlass.base_dsl.typing:Pointer.__getitem__")
def end_an_iteration(self: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    if args and type(index := args[0]) is int and index > 0 and _is_iterating(self, outer_frame(sys._getframe())):
        if index == _static_size(self):
            raise IndexError(f"index {index} is past the end of {self}")
        if index == MOST_ITEMS:
            raise user_error(
                f"Python's iteration over {self} has not ended after {MOST_ITEMS} items. It is unrolled, so it needs "
                "a small static size. Write a loop such as `for i in range(cute.size(t))`."
            )
    return original(self, *args, **kwargs)


def _is_iterating(items: Any, wrapper: FrameType) -> bool:
    """Whether Python itself asks for the item, and not a subscript or a call in the program."""
    method, frame = type(items).__getitem__, wrapper
    for _ in range(_MOST_WRAPPERS):  # Libraries such as quack put methods of their own round ours.
        if not (caller := frame.f_back) or _asks_for_an_item(caller):
            return False
        if _is_a_call_of(method, frame):
            return True
        frame = caller
    return False


def _asks_for_an_item(frame: FrameType) -> bool:
    opcode, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    is_subscript = opcode == _SUBSCRIPT.opcode and _SUBSCRIPT.arg in (None, argument)
    return is_subscript or not {"__getitem__", "getitem", "itemgetter"}.isdisjoint(frame.f_code.co_names)


def _is_a_call_of(function: Any, frame: FrameType) -> bool:
    """The functions that one decorator makes share their code, and differ in their closures."""
    if getattr(function, "__code__", None) is not frame.f_code:
        return False
    cells = zip(frame.f_code.co_freevars, function.__closure__ or (), strict=True)
    return all(frame.f_locals.get(name) is cell.cell_contents for name, cell in cells)


def _static_size(items: Any) -> int | None:
    from cutlass.cute import Tensor, TensorSSA, is_static, size

    return size(shape) if isinstance(items, Tensor | TensorSSA) and is_static(shape := items.shape) else None
