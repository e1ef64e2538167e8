"""Keeping what can fault on the right side of `and` and `or` from running where the left side decides."""

from typing import Any

from cutlass._mlir import ir

from . import notes
from .builder import Builder
from .notes import Note
from .program import Operation, Program, Value, constant, following, integer_width, operand_types, producer_name, uses

_DIVISIONS = frozenset(
    f"arith.{name}" for name in ("divsi", "divui", "floordivsi", "ceildivsi", "ceildivui", "remsi", "remui")
)
_DIVISIONS_OF_SHAPES = ("cute.tuple_div", "cute.tuple_mod", "cute.ceil_div")
_LOADS = ("cute.memref.load", "cute.memref.load_vec")
_OF_ONE_THREAD = ("arith.", "math.", "vector.", "scf.", "cute.", "builtin.")
_ACCESSES = frozenset(
    (
        *(f"cute.{name}" for name in ("memref.load", "memref.load_vec", "memref.store", "memref.store_vec", "copy")),
        *("cute.ptr.load", "cute.ptr.store", "llvm.load", "llvm.store", "llvm.atomicrmw", "llvm.cmpxchg"),
        *("nvvm.load.ext", "nvvm.store.ext", "nvvm.atomicrmw", "nvvm.red"),
    )
)
_FLOAT_IS_NOT_ZERO = 13  # `une`, as Python takes NaN for true.


def what_can_fault_since(bookmark: Operation) -> list[Operation]:
    """And what must be skipped with it. Takes the bookmark out."""
    operations, operation = [], bookmark
    while (operation := following(operation)) is not None:
        operations += _with_all_inside(operation)
    bookmark.erase()
    if not (found := [*filter(_can_fault, operations)]):
        return []
    # On the zero that stands for a skipped load, such a loop might never end.
    loops = [*filter(_may_never_end, operations)]
    if not all(map(_can_be_skipped_whole, loops)):
        return []
    # A skipped write leaves registers undefined, and LLVM drops every path that would branch on those.
    skips_a_write = any(not each.results for each in found)
    registers = [each for each in operations if skips_a_write and each.name in _LOADS and not _can_fault(each)]
    return [*found, *loops, *registers]


def _with_all_inside(operation: Operation) -> list[Operation]:
    found = []

    def add(each: Operation) -> Any:
        found.append(each)
        return ir.WalkResult.ADVANCE

    operation.walk(add)
    return found


def _may_never_end(operation: Operation) -> bool:
    if operation.name == "scf.for":
        return constant(ir.Value(operation.operands[2])) is None
    return bool(operation.name == "scf.while")


def _can_be_skipped_whole(loop: Operation) -> bool:
    """Not if it may hold a shuffle or a barrier, which every thread must reach."""
    names = {each.name for each in _with_all_inside(loop)} - _ACCESSES
    given, carried = [*operand_types(loop)], [*loop.results.types]
    return all(name.startswith(_OF_ONE_THREAD) for name in names) and given[len(given) - len(carried) :] == carried


def _can_fault(operation: Operation) -> bool:
    if operation.name in _DIVISIONS:
        return (constant(ir.Value(operation.operands[1])) or 0) <= 0
    if operation.name in _DIVISIONS_OF_SHAPES:
        dividend, divisor = operand_types(operation)
        return "?" in str(divisor) and dividend == operation.results.types[0]
    if operation.name in _LOADS:
        memory, *index = map(str, operand_types(operation))
        return "rmem" not in memory or "?" in "".join(index)  # A register at a fixed index is always there.
    return operation.name in _ACCESSES


def put_under_their_conditions(program: Program) -> None:
    conditional = []
    for kind in (Note.NEXT_RUNS_IF_TRUE, Note.NEXT_RUNS_IF_FALSE):
        for note in program.notes.pop(kind, ()):
            operation = note
            while notes.kind_of(operation):
                operation = following(operation)
            conditional.append((note, operation, kind is Note.NEXT_RUNS_IF_TRUE))
    may_be_skipped = {operation for _, operation, _ in conditional}
    for note, operation, runs_if_true in conditional:
        if _was_read_before(program, operation, may_be_skipped):
            note.erase()
            continue
        build = Builder.before(operation)
        is_true = _truth(build, program.operand(note, 0))
        runs = is_true if runs_if_true else build.negation(is_true)
        note.erase()
        if operation.name in _DIVISIONS:
            divisor = program.operand(operation, 1)
            operation.operands[1] = build.arith("select", runs, divisor, build.constant(1, divisor.type))
        else:
            _skip_unless(program, operation, runs)


def _was_read_before(program: Program, load: Operation, may_be_skipped: set[Operation]) -> bool:
    """As in the test for NaN, `t[i] == 0 or t[i] != t[i]`. Such a load adds no fault."""

    def position(each: Operation) -> Any:
        coordinate = program.operand(each, 1)
        is_made = producer_name(coordinate) == "cute.make_coord"
        return (coordinate.type, program.operands(coordinate.owner)) if is_made else coordinate

    return load.name == "cute.memref.load" and any(
        other.name == load.name
        and other not in may_be_skipped
        and other.block == load.block
        and other.is_before_in_block(load)
        and position(other) == position(load)
        for other, _ in uses(program.operand(load, 0))
    )


def _truth(build: Builder, value: Value) -> Value:
    if integer_width(value):
        return value if integer_width(value) == 1 else build.compare("ne", value, 0)
    predicate = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), _FLOAT_IS_NOT_ZERO)
    zero = build.constant(0, value.type)
    return build.value("arith.cmpf", ir.IntegerType.get_signless(1), value, zero, predicate=predicate)


def _skip_unless(program: Program, operation: Operation, runs: Value) -> None:
    types = list(operation.results.types)
    branch = ir.Operation.create(
        "scf.if", types, [runs], regions=2, loc=operation.location, ip=ir.InsertionPoint(operation)
    )
    taken, skipped = (ir.Block.create_at_start(region) for region in branch.regions)
    results, otherwise = program.results(operation), Builder(ir.InsertionPoint(skipped), operation.location)
    for index, result in enumerate(results):
        result.replace_all_uses_with(program.result(branch, index))
    taken.append(operation)
    Builder(ir.InsertionPoint(taken), operation.location).operation("scf.yield", [], *results)
    if operation.regions:  # A loop hands back what it was given.
        stand_ins = program.operands(operation)[len(operation.operands) - len(types) :]
    else:
        stand_ins = [_stand_in(program, otherwise, operation, each) for each in types]
    otherwise.operation("scf.yield", [], *stand_ins)


def _stand_in(program: Program, build: Builder, operation: Operation, of_type: Any) -> Value:
    """Nothing reads it, since the left side has decided."""
    if str(of_type).startswith("!llvm."):
        return build.value("llvm.mlir.zero", of_type)
    return program.operand(operation, 0) if str(of_type).startswith("!cute.") else build.constant(0, of_type)
