"""Values that a helper changed behind the DSL's back, and whether the program uses them."""

import contextlib
from collections.abc import Hashable
from typing import Any, NamedTuple

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import attributes_of
from cutlass_dsl_fixed.ir.dependence import effects_of
from cutlass_dsl_fixed.ir.notes import Note, Trace
from cutlass_dsl_fixed.ir.program import (
    Program,
    Value,
    blocks_round,
    branch_of,
    enclosing_function,
    producer,
    producer_name,
    uses,
)

from .copies import Watch

_DEPTH = 8
_POSITIONS = tuple(f"nvvm.read.ptx.sreg.{name}" for name in ("tid", "ntid", "ctaid", "nctaid", "laneid", "cluster"))


class UnseenChange(NamedTuple):
    value: Any  # What the place holds on stock.
    refusal: str
    condition: Hashable = None  # Under which that value is right, if there is one.
    is_repeated: bool = False  # It follows another change to the same place, under the same condition.


def forbid(trace: Trace, items: Any, key: Any, like: Any, change: UnseenChange) -> None:
    """Puts in the place an equal value, whose use the pass will refuse. A Python number gets the type of `like`."""
    value = change.value
    if isinstance(value, int | float):
        value = like.dtype(value)
    if not isinstance(plain := _value_of(value), ir.Value):
        function = enclosing_function(ir.InsertionPoint.current.block.owner.operation)
        with ir.InsertionPoint.at_block_begin(function.regions[0].blocks[0]):  # On stock, a constant is valid anywhere.
            plain = value.ir_value()
    noted = notes.add(Note.CHANGED_UNSEEN, plain).result
    items[key] = stand_in = value.__new_from_mlir_values__([noted])
    trace.state(Watch).changes[hash(ir.Value(_value_of(noted)))] = change
    trace.state(Watch).forbidden_keys.setdefault(id(items), set()).add(key)

    def put_back() -> None:
        """The list or object may outlast the trace."""
        with contextlib.suppress(LookupError):
            if items[key] is stand_in:
                items[key] = change.value

    trace.at_end.callback(put_back)


def change_behind(trace: Trace, item: Any) -> UnseenChange | None:
    value = _value_of(item)
    return trace.state(Watch).changes.get(hash(ir.Value(value))) if isinstance(value, ir.Value) else None


def as_on_stock_here(trace: Trace, item: Any) -> Any:
    """What a stand-in stands for, if the trace is now under the condition of its change. Else the item itself."""
    conditions = conditions_round(ir.InsertionPoint.current.block)
    while (change := change_behind(trace, item)) and change.condition in conditions:
        item = change.value
    return item


def condition_of_a_change(block: Any, new: Any) -> Hashable:
    """None if `new` is computed inside the block, since no other branch can then read it."""
    if isinstance(value := _value_of(new), ir.Value):
        home = value.owner if isinstance(value.owner, ir.Block) else value.owner.operation.block
        if block in blocks_round(home):
            return None
    return condition_of(block)


def condition_of(block: Any) -> Hashable:
    """Equal for two blocks of which both run or neither. None for any block but a side of an `if`."""
    return (branch := branch_of(block)) and (_formula(branch[0], _DEPTH), branch[1])


def conditions_round(block: Any) -> set[Hashable]:
    return set(map(condition_of, blocks_round(block))) - {None}


def _formula(value: Value, depth: int) -> Hashable:
    """Two loads may differ, so anything but arithmetic and the thread's position equals only itself."""
    operation = producer(value)
    if notes.kind_of(operation):
        return _formula(ir.Value(value.owner.operands[0]), depth)
    if not depth or operation is None or not operation.name.startswith(("arith.", *_POSITIONS)):
        return hash(value)
    operands = (_formula(ir.Value(each), depth - 1) for each in operation.operands)
    kind = operation.name, ir.OpResult(value).result_number, str(value.type)
    return (*kind, *map(str, attributes_of(operation).values()), *operands)


def depends_on(new: Any, old: Any) -> bool:
    """Whether each step of a loop would build on the one before. The DSL folds constants, so two of them count."""
    new, old = map(_value_of, (new, old))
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


def is_only_carried(new: Any, old: Any) -> bool:
    """Whether `new` is `old`, as it has come unchanged through branches and loops."""
    new, old = map(_value_of, (new, old))
    if not isinstance(new, ir.Value):
        return False
    joins = Program(ir.Module.create(new.location))  # The real module is unfinished, and no index of it is needed.
    values, sources = [ir.Value(new)], []
    for value in values:
        if not (isinstance(old, ir.Value) and value == ir.Value(old)):
            inputs = joins.inputs(value) or []
            sources += [] if inputs else [value]
            values += [each for each in dict.fromkeys(inputs) if each not in values]
    if isinstance(old, ir.Value):
        return not sources
    return len(values) > 1 and [*map(producer_name, sources)] == ["arith.constant"]


def first_refusal(program: Program, trace: Trace) -> str | None:
    for note in program.notes.get(Note.CHANGED_UNSEEN, ()):
        if uses(value := program.result(note)):
            change: UnseenChange = trace.state(Watch).changes[hash(value)]
            effects = (each for group in effects_of(program, value) for each in group)
            if any(change.condition not in conditions_round(each.block) for each in effects):
                return change.refusal
    program.remove_notes(Note.CHANGED_UNSEEN)
    return None


def _value_of(item: Any) -> Any:
    return getattr(item, "value", item)
