"""Numbers that were changed under a branch or loop behind the DSL's back, and whether the program uses them."""

from typing import Any

from cutlass._mlir import ir

from . import notes
from .extents import effects_of
from .notes import Note, Trace
from .program import Program, producer, uses


def depends_on(new: Any, old: Any) -> bool:
    """Whether each step of a loop would build on the one before. The DSL folds constants, so two of them count."""
    new, old = (getattr(each, "value", each) for each in (new, old))
    if not isinstance(new, ir.Value) or not isinstance(old, ir.Value):
        return not (isinstance(new, ir.Value) or isinstance(old, ir.Value) or isinstance(new, bool))
    wanted, pending, seen = ir.Value(old), [ir.Value(new)], set[Any]()
    while pending and wanted not in seen:
        operation = producer(pending.pop())
        if operation is not None and operation.name.startswith(("arith.", "math.", notes.OPERATION)):
            inputs = {ir.Value(each) for each in operation.operands} - seen
            seen |= inputs
            pending += inputs
    return wanted in seen


def stand_in_for(new: Any, old: Any, refusal: str, trace: Trace) -> Any:
    dtype = type(new) if hasattr(new, "ir_value") else type(old)
    value = notes.through(Note.CHANGED_UNSEEN, dtype(new).ir_value())
    trace.refusals[hash(ir.Value(value))] = refusal
    return dtype(value)


def first_refusal(program: Program, trace: Trace) -> str | None:
    for note in program.notes.get(Note.CHANGED_UNSEEN, ()):
        if uses(value := program.result(note)) and any(effects_of(program, value)):
            return trace.refusals[hash(value)]
    program.remove_notes(Note.CHANGED_UNSEEN)
    return None
