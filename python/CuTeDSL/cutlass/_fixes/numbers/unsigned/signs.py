"""What a trace has seen of unsigned values."""

from collections.abc import Callable
from typing import Any

from cutlass_dsl_fixed.ir import notes


class UnsignedValues:
    def __init__(self) -> None:
        self.are_present = False
        self.on_first: Callable[[], None] = lambda: None
        self.lines: dict[int, tuple[str, int]] = {}  # The user's file and line, by the hash of the value made there.


def add_unsigned(kind: notes.Note, value: Any) -> Any:
    """As `notes.add`, for a value from which the knowledge of a sign starts."""
    if (trace := notes.current()) and not (values := trace.state(UnsignedValues)).are_present:
        values.are_present = True
        values.on_first()
    return notes.add(kind, value)


def has_unsigned_values() -> bool:
    return bool((trace := notes.current()) and trace.state(UnsignedValues).are_present)


def is_unsigned(dtype: Any) -> bool:
    return getattr(dtype, "signed", True) is False
