"""200 in a `Uint8` tensor reads as -56 through most views, partitions and iterators.

MLIR's integers have no sign, and the DSL makes each view from an MLIR value alone, so it takes the view for signed. The
view keeps that type. This notes in the trace where unsigned memory starts, and the fix `unsigned-operators` then reads
its elements by their true value.
"""

import dis
import functools
import itertools
from types import CodeType
from typing import Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.frames import caller, users_frame
from cutlass_dsl_fixed.upstream.ownership import is_the_dsls

from .signs import add_unsigned, has_unsigned_values, is_unsigned

CHANGES_RESULTS = True
NEEDS = ("unsigned-operators",)
UPSTREAM_REPORT = 3212


def _note(view: Any, dtype: Any) -> Any:
    if is_unsigned(dtype) and notes.current() and hasattr(getattr(view, "type", None), "value_type"):
        add_unsigned(Note.UNSIGNED_MEMORY, view.value)
    return view


@wraps("cutlass.cute.tensor:_Tensor.__init__")
@wraps("cutlass.cute.core:_Pointer.__init__")
def note_an_unsigned_view(self: Any, value: Any, dtype: Any = None, *, original: Original, **where: Any) -> None:
    original(self, value, dtype, **where)
    if dtype is not None:
        _note(self, dtype)


@wraps("cutlass.cute.runtime:_Pointer.__new_from_mlir_values__")
def note_an_unsigned_argument(self: Any, values: Any, *, original: Original) -> Any:
    return _note(original(self, values), self.dtype)


@wraps("cutlass.cute.core:make_ptr")
def note_an_unsigned_pointer(dtype: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    return _note(original(dtype, *args, **kwargs), dtype)


@wraps("cutlass.cute.core:recast_ptr")
def note_a_recast(
    ptr: Any, swizzle_: Any = None, dtype: Any = None, *args: Any, original: Original, **kwargs: Any
) -> Any:
    result = original(ptr, swizzle_, dtype, *args, **kwargs)
    if dtype is None and has_unsigned_values():
        notes.add(Note.SAME_MEMORY, result.value, ptr.value)
    return _note(result, dtype)


@wraps("cutlass.cute.core:_Pointer.align")
def note_an_aligned_pointer(self: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """It is made from an integer, so the IR does not show whose memory it is."""
    result = original(self, *args, **kwargs)
    if result is not self and has_unsigned_values():
        notes.add(Note.SAME_MEMORY, result.value, self.value)
    return result


@wraps("cutlass.cute.tensor:make_rmem_tensor_like")
def note_a_fragments_model(src: Any, dtype: Any = None, *, original: Original, **where: Any) -> Any:
    fragment = original(src, dtype, **where)
    if has_unsigned_values() and hasattr(src, "element_type") and getattr(fragment.element_type, "signed", False):
        frame = caller()
        # `load` copies through a fragment, and names the type that it would get anyway.
        if dtype is None or (is_the_dsls(frame) and frame.f_code.co_name == "load"):
            notes.add(Note.FRAGMENT_LIKE, fragment.value, getattr(src, "value", src))
    return fragment


@wraps("cutlass.cute.tensor:make_rmem_tensor")
def note_a_fragment_of_any_type(layout_or_shape: Any, dtype: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """`Int8` is the same object whether the program wrote it or read it from a misread view. Only its code can tell."""
    fragment = original(layout_or_shape, dtype, *args, **kwargs)
    if getattr(dtype, "signed", False) and (trace := notes.current()) and Note.TYPE_ASKED in trace.kinds:
        frame = users_frame()
        if not _states_the_type(frame.f_code, frame.f_lasti, dtype.__name__):
            notes.add(Note.FRAGMENT_OF_ANY_TYPE, fragment.value)
    return fragment


@functools.lru_cache(maxsize=256)
def _states_the_type(code: CodeType, call: int, name: str) -> bool:
    """Whether the call at that offset passes it by name, or passes a variable in a function that stores that name."""
    steps = [each for each in dis.get_instructions(code) if each.offset <= call and each.opname != "EXTENDED_ARG"]
    asked, is_stored = {"element_type"}, False
    for step, following in itertools.pairwise(steps):
        if step.argval == "element_type" and following.opname.startswith("STORE"):
            asked.add(following.argval)
        # Not in a cast, as in `Int8(x)` or `x.to(Int8)`.
        is_stored |= step.argval == name and following.opname.startswith(("STORE", "JUMP", "BUILD", "SWAP", "ROT"))
    *_, last = (each for each in steps if each.opname.startswith("LOAD") and each.opname != "LOAD_CONST")
    return last.argval not in asked and (last.argval == name or last.opname == "LOAD_GLOBAL" or is_stored)
