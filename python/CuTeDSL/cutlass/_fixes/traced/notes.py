"""What Python knew about a value while tracing, kept in the IR for the passes that run after the trace.

A note is a cast of a value to its own type, with an attribute. Being in the IR, it goes when the DSL erases a region.
The passes take every note out again.
"""

import contextlib
import enum
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

OPERATION = "builtin.unrealized_conversion_cast"
ATTRIBUTE = "cutlass_dsl_fixed.note"


class Note(enum.Enum):
    CUT = "the low 32 bits of a 64-bit extent"
    CUT_AS_UNSIGNED = "a cast of what may be such a cut to Uint32"
    UNSIGNED_MEMORY = "a tensor or pointer that Python knows to be unsigned"
    SAME_MEMORY = "a pointer with the element type of the second operand"
    FRAGMENT_LIKE = "a fragment that took its element type from the second operand"
    TYPE_ASKED = "a tensor whose element type the program has read"
    UNSIGNED_PARAMETER = "a parameter that Python knows to be unsigned"
    MISREAD_PARAMETER = "an unsigned parameter that Python takes for signed"
    SIGNED_PARAMETER = "a parameter that is annotated as signed"
    UNSIGNED_BOUND = "a loop's bound that Python knows to be unsigned"
    CAST_TO_SIGNED = "a cast to a signed type, written by the program"
    CAST_TO_UNSIGNED = "a cast to an unsigned type, written by the program"
    BYTES_AS_BFLOAT = "the second operand, converted from signed bytes by inline PTX"


class Trace:
    """One trace of a host or device function, with the kernels that it launches."""

    def __init__(self) -> None:
        self.kinds: set[Note] = set()
        self.lines: dict[int, tuple[str, int]] = {}  # The user's file and line, by the hash of the value made there.
        self.at_end = contextlib.ExitStack()
        self.is_watching_casts = False


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)
current = _current.get


@contextlib.contextmanager
def set_current(trace: Trace | None) -> Iterator[None]:
    token = _current.set(trace)
    try:
        with trace.at_end if trace else contextlib.nullcontext():
            yield
    finally:
        _current.reset(token)


def add(kind: Note, value: Any, *related: Any) -> Any:
    """Returns the note, whose result can stand for `value` wherever `value` can be used."""
    from cutlass._mlir import ir

    trace = current()
    assert trace is not None
    trace.kinds.add(kind)
    return ir.Operation.create(
        OPERATION,
        results=[value.type],
        operands=[value, *related],
        attributes={ATTRIBUTE: ir.StringAttr.get(kind.name, value.context)},
        loc=value.location,
        ip=after_definition(value),
    )


def after_definition(value: Any) -> Any:
    from cutlass._mlir import ir

    owner = value.owner
    return ir.InsertionPoint.at_block_begin(owner) if isinstance(owner, ir.Block) else ir.InsertionPoint.after(owner)


def kind_of(operation: Any) -> Note | None:
    is_note = operation is not None and operation.name == OPERATION and ATTRIBUTE in operation.attributes
    return Note[operation.attributes[ATTRIBUTE].value] if is_note else None


def through(kind: Note, value: Any) -> Any:
    """The integer `value`, such that only the uses of what this returns carry the note."""
    return add(kind, value).result.with_signedness(getattr(value, "signed", None))
