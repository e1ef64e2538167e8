"""An element is read as unsigned through every view, partition and iterator of an unsigned tensor.

MLIR's integers have no sign, and the DSL makes each view from an MLIR value alone, so it takes the view for signed.
The view keeps that type. This notes where unsigned memory starts, for the pass of `unsigned-operators`.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from ..traced import notes
from ..traced.casts import is_the_dsls, is_unsigned, note_unsigned
from ..traced.notes import Note


def _note(view: Any, dtype: Any) -> Any:
    if is_unsigned(dtype) and notes.current() and hasattr(getattr(view, "type", None), "value_type"):
        note_unsigned(Note.UNSIGNED_MEMORY, view.value)
    return view


def _is_watching() -> bool:
    return bool((trace := notes.current()) and trace.is_watching_casts)


def note_an_unsigned_view(initialise: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(initialise)
    def replacement(self: Any, value: Any, dtype: Any = None, **where: Any) -> None:
        initialise(self, value, dtype, **where)
        if dtype is not None:
            _note(self, dtype)

    return replacement


def note_an_unsigned_argument(rebuild: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(rebuild)
    def replacement(self: Any, values: Any) -> Any:
        return _note(rebuild(self, values), self.dtype)

    return replacement


def note_an_unsigned_pointer(make_ptr: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make_ptr)
    def replacement(dtype: Any, *args: Any, **kwargs: Any) -> Any:
        return _note(make_ptr(dtype, *args, **kwargs), dtype)

    return replacement


def note_a_recast(recast_ptr: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(recast_ptr)
    def replacement(ptr: Any, swizzle_: Any = None, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
        result = recast_ptr(ptr, swizzle_, dtype, *args, **kwargs)
        if dtype is None and _is_watching():
            notes.add(Note.SAME_MEMORY, result.value, ptr.value)
        return _note(result, dtype)

    return replacement


def note_an_aligned_pointer(align: Callable[..., Any]) -> Callable[..., Any]:
    """It is made from an integer, so the IR does not show whose memory it is."""

    @functools.wraps(align)
    def replacement(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = align(self, *args, **kwargs)
        if result is not self and _is_watching():
            notes.add(Note.SAME_MEMORY, result.value, self.value)
        return result

    return replacement


def note_a_fragments_model(make_like: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(make_like)
    def replacement(src: Any, dtype: Any = None, **where: Any) -> Any:
        fragment = make_like(src, dtype, **where)
        if _is_watching() and hasattr(src, "element_type") and getattr(fragment.element_type, "signed", False):
            caller = sys._getframe(1)
            # `load` copies through a fragment, and names the type that it would get anyway.
            if dtype is None or (is_the_dsls(caller) and caller.f_code.co_name == "load"):
                notes.add(Note.FRAGMENT_LIKE, fragment.value, getattr(src, "value", src))
        return fragment

    return replacement
