"""A 64-bit extent is exact where it is widened, and a call is refused where it is used as 32 bits and does not fit.

The native code that unpacks a tuple casts each number to Int32. It stays an Int32, and a pass mends its uses.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..traced import notes
from ..traced.notes import Note
from ..traced.passes import open_a_trace, run_the_passes
from ..traced.status import DOES_NOT_FIT

__all__ = ["open_a_trace", "run_the_passes"]


def note_each_cut(unpack: Callable[..., Any]) -> Callable[..., Any]:
    """Here, since in the IR such a cut looks like an `Int32(...)` that the program wrote."""

    @functools.wraps(unpack)
    def replacement(t: Any, **where: Any) -> Any:
        unpacked = unpack(t, **where)
        if type(unpacked) is not int and notes.current():
            _note_cuts_in(unpacked)
        return unpacked

    return replacement


def _note_cuts_in(item: Any) -> None:
    if type(item) is tuple:
        for each in item:
            if type(each) is not int:
                _note_cuts_in(each)
    elif type(item).__name__ == "ScaledBasis":
        _note_cuts_in(item.value)
    elif _is_a_cut(value := getattr(item, "value", item)):
        notes.add(Note.CUT, value)


def _is_a_cut(value: Any) -> bool:
    return getattr(getattr(value, "owner", None), "name", "") == "arith.trunci"


def note_a_cast_to_unsigned(int_to_int: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(int_to_int)
    def replacement(a: Any, dst_elem_type: Any, **where: Any) -> Any:
        result = int_to_int(a, dst_elem_type, **where)
        if result is a and not dst_elem_type.signed and (trace := notes.current()) and Note.CUT in trace.kinds:
            return notes.through(Note.CUT_AS_UNSIGNED, a) if _is_a_cut(a) else a
        return result

    return replacement


def put_the_status_in_words(initialise: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(initialise)
    def replacement(self: Any, error_code: int, error_name: Any, *args: Any, **kwargs: Any) -> None:
        from cutlass.base_dsl.common import DSLBaseError

        if error_code != DOES_NOT_FIT:
            return initialise(self, error_code, error_name, *args, **kwargs)
        self._error_code, self._error_name = error_code, error_name
        DSLBaseError.__init__(
            self,
            "An extent of this call does not fit in 32 bits, and the function uses it as an Int32.",
            error_code=error_code,
            suggestion="Write Int64(t.shape[0]) where the extent is read, and compute with that.",
        )

    return replacement
