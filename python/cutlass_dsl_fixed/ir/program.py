"""Reading a traced module as a graph of values."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cutlass._mlir import ir

from . import notes
from .notes import Note

Operation = Any
Value = Any  # A plain `ir.Value`. The DSL's subclasses emit an operation for `==`, so they cannot be keys.
Use = tuple[Operation, int]

FUNCTIONS = ("func.func", "cuda.kernel", "lir.func")
_INDEXED = frozenset((notes.OPERATION, *FUNCTIONS, "cuda.launch_ex"))
_ADVANCE = ir.WalkResult.ADVANCE
_FOR_BOUNDS = 3  # Operands of `scf.for` before its carried values.


class Program:
    def __init__(self, module: Any) -> None:
        self.notes: dict[Note, list[Operation]] = defaultdict(list)
        self._kernels: dict[str, Operation] = {}
        self._launches: dict[str, list[Operation]] = defaultdict(list)
        self._starts: dict[Operation, Operation] = {}
        self._scratch = ir.Module.create(module.operation.location)
        module.operation.walk(self._index)

    @classmethod
    @contextlib.contextmanager
    def open(cls, module: Any) -> Iterator["Program"]:
        """Takes the notes out of the module at the end."""
        program = cls(module)
        with ir.InsertionPoint(program._scratch.body):
            yield program
            for kind in list(program.notes):
                program.remove_notes(kind)
            for bookmark in program._starts.values():
                bookmark.erase()

    def _index(self, operation: Operation) -> Any:
        if (name := operation.name) not in _INDEXED:
            return _ADVANCE
        if name == notes.OPERATION and (kind := notes.kind_of(operation)):
            self.notes[kind].append(operation)
        elif name in FUNCTIONS:
            self._kernels[operation.attributes["sym_name"].value] = operation
        elif name == "cuda.launch_ex":
            self._launches[_callee(operation)].append(operation)
        return _ADVANCE

    def remove_notes(self, kind: Note) -> None:
        for note in self.notes.pop(kind, ()):
            if kind not in notes.NEVER_USED:
                self.result(note).replace_all_uses_with(self.operand(note, 0))
            note.erase()

    def plain(self, item: Any) -> Value:
        """MLIR hands out the DSL's objects, and a new tensor emits operations. Those land in a scratch module."""
        if isinstance(item, ir.Value):
            return ir.Value(item)
        for emitted in reversed(list(self._scratch.body.operations)):
            emitted.erase()
        return ir.Value(item.value)

    def operand(self, operation: Operation, index: int) -> Value:
        return self.plain(operation.operands[index])

    def operands(self, operation: Operation) -> list[Value]:
        return [self.operand(operation, index) for index in range(len(operation.operands))]

    def result(self, operation: Operation, index: int = 0) -> Value:
        return self.plain(operation.results[index])

    def results(self, operation: Operation) -> list[Value]:
        return [self.result(operation, index) for index in range(len(operation.results))]

    def argument(self, operation: Operation, index: int, region: int = 0) -> Value:
        return self.plain(operation.regions[region].blocks[0].arguments[index])

    def noted(self, kind: Note) -> list[Value]:
        return [self.operand(note, 0) for note in self.notes.get(kind, ())]

    def start_of(self, function: Operation) -> Operation:
        """A bookmark ahead of the function's own code, before which passes put theirs."""
        if function not in self._starts:
            with ir.InsertionPoint.at_block_begin(function.regions[0].blocks[0]), function.location:
                self._starts[function] = place_a_bookmark()
        return self._starts[function]

    def function_named(self, name: str) -> Operation:
        return self._kernels[name]

    def launches_of(self, kernel: Operation) -> list[Operation]:
        return self._launches.get(kernel.attributes["sym_name"].value, [])

    def handed_to(self, user: Operation, index: int) -> list[Value] | None:
        """The values that an operand becomes in a branch, a loop or a kernel. None for any other use."""
        name = user.name
        if name == "cuda.launch_ex" and (kernel := self._kernels.get(_callee(user))):
            index -= len(user.operands) - len(kernel.regions[0].blocks[0].arguments)
            return [self.argument(kernel, index)] if index >= 0 else None
        if name == "scf.for" and index >= _FOR_BOUNDS:
            return self._carried_by(user, index - _FOR_BOUNDS)
        if name == "scf.while":
            return [self.argument(user, index)]
        if name == "scf.condition" and index:
            return [self.result(user.parent, index - 1), self.argument(user.parent, index - 1, region=1)]
        if name != "scf.yield":
            return None
        if user.parent.name == "scf.for":
            return self._carried_by(user.parent, index)
        return [(self.argument if user.parent.name == "scf.while" else self.result)(user.parent, index)]

    def _carried_by(self, loop: Operation, index: int) -> list[Value]:
        return [self.result(loop, index), self.argument(loop, index + 1)]

    def handed_from(self, value: Value) -> list[Use] | None:
        """The inverse of `handed_to`."""
        if not isinstance(value.owner, ir.Block) or (owner := value.owner.owner.operation).name not in FUNCTIONS:
            return handed_in_control_flow(value) or None
        from_the_end = ir.BlockArgument(value).arg_number - len(value.owner.arguments)
        return [(each, len(each.operands) + from_the_end) for each in self.launches_of(owner)] or None

    def inputs(self, value: Value) -> list[Value] | None:
        """The values of which `value` is one, where paths join."""
        uses = self.handed_from(value)
        return uses and [self.operand(*use) for use in uses]


def handed_in_control_flow(value: Value) -> list[Use]:
    """The operands that a branch or a loop hands on as this value. A loop that is being traced has no end yet."""
    is_argument = isinstance(value.owner, ir.Block)
    owner = (value.owner.owner if is_argument else value.owner).operation
    if not owner.name.startswith("scf."):
        return []
    index = ir.BlockArgument(value).arg_number if is_argument else ir.OpResult(value).result_number
    ends = [_terminator(region) for region in owner.regions]
    if owner.name == "scf.for":
        index -= is_argument
        handed = [(owner, index + _FOR_BOUNDS), (ends[0], index)] if index >= 0 else []
    elif owner.name == "scf.while":
        is_first = is_argument and value.owner == owner.regions[0].blocks[0]
        handed = [(owner, index), (ends[1], index)] if is_first else [(ends[0], index + 1)]
    else:
        handed = [(end, index) for end in ends]
    return [use for use in handed if use[0] is not None]


def uses(value: Value) -> list[Use]:
    return [(use.owner.operation, use.operand_number) for use in value.uses]


def producer(value: Value) -> Operation | None:
    return None if isinstance(owner := value.owner, ir.Block) else owner.operation


def producer_name(value: Value) -> str:
    return "" if isinstance(owner := value.owner, ir.Block) else str(owner.operation.name)


def counting_loop(value: Value) -> Operation | None:
    """The `scf.for` whose variable this is."""
    if isinstance(value.owner, ir.Block) and ir.BlockArgument(value).arg_number == 0:
        owner = value.owner.owner.operation
        return owner if owner.name == "scf.for" else None
    return None


def enclosing_function(operation: Operation) -> Operation:
    while operation.name not in FUNCTIONS and operation.parent is not None:
        operation = operation.parent
    return operation


def integer_width(value: Value) -> int:
    """Of a scalar, or of a vector's elements. 0 for anything else."""
    element = value.type.element_type if isinstance(value.type, ir.VectorType) else value.type
    return int(element.width) if isinstance(element, ir.IntegerType) else 0


def constant(value: Value) -> int | None:
    """An integer constant, read as signed. That of a vector counts if all its elements are alike."""
    name = producer_name(value)
    if name in ("vector.broadcast", "vector.splat", "vector.shape_cast"):
        return constant(ir.Value(value.owner.operands[0]))
    if name != "arith.constant" or not integer_width(value):
        return None
    attribute = value.owner.attributes["value"]
    if isinstance(attribute, ir.DenseElementsAttr):
        attribute = attribute.get_splat_value() if attribute.is_splat else None
    return int(attribute.value) if isinstance(attribute, ir.IntegerAttr) else None


def _terminator(region: Any) -> Operation | None:
    operations = region.blocks[0].operations if len(region.blocks) else []
    last = operations[len(operations) - 1].operation if len(operations) else None
    return last if last is not None and last.name in ("scf.yield", "scf.condition") else None


def _callee(launch: Operation) -> str:
    attributes = (launch.attributes[index].attr for index in range(len(launch.attributes)))
    return next((str(each.value[-1]) for each in attributes if isinstance(each, ir.SymbolRefAttr)), "")


def following(operation: Operation) -> Operation | None:
    following = ir.InsertionPoint.after(operation).ref_operation
    return None if following is None else following.operation


def place_a_bookmark() -> Operation:
    """An unused constant, which does no harm if an exception leaves it there."""
    flag = ir.IntegerType.get_signless(1)
    return ir.Operation.create("arith.constant", [flag], attributes={"value": ir.IntegerAttr.get(flag, 0)})


def operand_types(operation: Operation) -> list[Any]:
    return [each.type for each in traced_operands(operation)]


def traced_operands(operation: Operation) -> list[Value]:
    """During a trace. To look at a tensor emits operations, which must not land in the program."""
    scratch = ir.Module.create(operation.location)
    with ir.InsertionPoint(scratch.body):
        operands = [ir.Value(each if isinstance(each, ir.Value) else each.value) for each in operation.operands]
    for emitted in reversed(list(scratch.body.operations)):
        emitted.erase()
    return operands


def blocks_round(block: Any) -> Iterator[Any]:
    """The block itself and those that hold it, up to but without the function's own."""
    while (owner := block.owner.operation).name not in FUNCTIONS and owner.parent is not None:
        yield block
        block = owner.block


def branch_of(block: Any) -> tuple[Value, bool] | None:
    """For a side of an `if`, its condition and the value that this must have."""
    owner = block.owner.operation
    return (ir.Value(owner.operands[0]), block == owner.regions[0].blocks[0]) if owner.name == "scf.if" else None
