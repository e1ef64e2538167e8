"""What Python knew about a value while tracing, kept in the IR for the passes that run after the trace.

A note is a cast of a value to its own type, with an attribute. Being in the IR, it goes when the DSL erases a region.
The passes take every note out again.
"""

import contextlib
import enum
from typing import Any, TypeVar, cast

from ..upstream import compilation as compilations

State = TypeVar("State")

OPERATION = "builtin.unrealized_conversion_cast"
ATTRIBUTE = "cutlass_dsl_fixed.note"


class Note(enum.Enum):
    CUT = "the low 32 bits of a 64-bit extent"
    CUT_AS_UNSIGNED = "a cast of what may be such a cut to Uint32"
    UNSIGNED_MEMORY = "a tensor or pointer that Python knows to be unsigned"
    SAME_MEMORY = "a pointer with the element type of the second operand"
    FRAGMENT_LIKE = "a fragment that took its element type from the second operand"
    FRAGMENT_OF_ANY_TYPE = "a fragment whose signed type may be one that the program has read from a tensor"
    TYPE_ASKED = "a tensor whose element type the program has read"
    UNSIGNED_PARAMETER = "a parameter that Python knows to be unsigned"
    MISREAD_PARAMETER = "an unsigned parameter that Python takes for signed"
    SIGNED_PARAMETER = "a parameter that is annotated as signed"
    UNSIGNED_BOUND = "a loop's bound that Python knows to be unsigned"
    CAST_TO_SIGNED = "a cast to a signed type, written by the program"
    CAST_TO_UNSIGNED = "a cast to an unsigned type, written by the program"
    BYTES_AS_BFLOAT = "the second operand, converted from signed bytes by inline PTX"
    DYNAMIC_FRAGMENT = "an MMA's fragment in registers whose shape is not static"
    PRODUCT = "a product of extents that is computed in 32 bits"
    RUNS_IF_TRUE = "the left side of an `and`, whose right side starts here"
    RUNS_IF_FALSE = "the left side of an `or`, whose right side starts here"
    JOINED = "the result of an `and` or `or`, whose right side ends here"
    BOOLEAN_SUM = "a Boolean that tells whether the second operand, a sum or difference of two, is not zero"
    TRUTH_VALUE = "a Boolean that counts as 0 or 1, whatever it was computed from"
    CHANGED_UNSEEN = "a value that a helper changed where the DSL does not see it, or only in a copy"


# Nothing uses the result of one of these. To look at a tensor is slow, so they are taken out unseen.
NEVER_USED = frozenset(
    (Note.UNSIGNED_MEMORY, Note.SAME_MEMORY, Note.TYPE_ASKED, Note.CUT, Note.PRODUCT, Note.DYNAMIC_FRAGMENT)
)


class Trace:
    """One trace of a host or device function, with the kernels that it launches."""

    def __init__(self) -> None:
        self.kinds: set[Note] = set()
        self.at_end = contextlib.ExitStack()
        self._states: dict[type, Any] = {}

    def state(self, kind: type[State]) -> State:
        """A fix's own object for this trace, which is made at the first question."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(State, self._states[kind])


def current() -> Trace | None:
    """None outside a trace, and while the passes run."""
    return compilation.trace if (compilation := compilations.current()) else None


def add(kind: Note, value: Any, *related: Any) -> Any:
    """Returns the note, whose result can stand for `value` wherever `value` can be used."""
    return add_at(after_definition(value), kind, value, *related)


def add_at(place: Any, kind: Note, value: Any, *related: Any) -> Any:
    """place: an insertion point, or None for the current one."""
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
        ip=place,
    )


def after_definition(value: Any) -> Any:
    from cutlass._mlir import ir

    owner = value.owner
    return ir.InsertionPoint.at_block_begin(owner) if isinstance(owner, ir.Block) else ir.InsertionPoint.after(owner)


def kind_of(operation: Any) -> Note | None:
    if operation is None or operation.name != OPERATION or ATTRIBUTE not in (attributes := operation.attributes):
        return None
    return Note[attributes[ATTRIBUTE].value]


def through(kind: Note, value: Any, *related: Any) -> Any:
    """The number `value`, such that only the uses of what this returns carry the note."""
    result = add(kind, value, *related).result
    result.signed = getattr(value, "signed", None)
    return result
