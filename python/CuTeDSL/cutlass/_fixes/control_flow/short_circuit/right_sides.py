"""Keeping what can fault on the right side of `and` and `or` from running where the left side decides."""

import functools
from typing import Any

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import Builder
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import (
    Operation,
    Program,
    Value,
    constant,
    following,
    integer_width,
    operand_types,
    producer_name,
    uses,
)
from cutlass_dsl_fixed.upstream.fix_log import log_change

_DIVISIONS = frozenset(
    f"arith.{name}" for name in ("divsi", "divui", "floordivsi", "ceildivsi", "ceildivui", "remsi", "remui")
)
_DIVISIONS_OF_SHAPES = ("cute.tuple_div", "cute.tuple_mod", "cute.ceil_div")
_LOADS = ("cute.memref.load", "cute.memref.load_vec")
_OF_ONE_THREAD = (
    *("arith.", "math.", "vector.", "scf.", "cute.", "builtin.", "llvm.mlir.", "llvm.intr.assume"),
    *(f"llvm.{name}" for name in ("inttoptr", "ptrtoint", "addrspacecast", "getelementptr", "bitcast", "extract")),
    *(f"nvvm.{name}" for name in ("read.ptx.sreg.", "fmax", "fmin", "rcp")),
)
_USE_AN_ATOM = ("cute.copy", "cute.gemm", "cute.mma")
_ACCESSES = frozenset(
    (
        *(f"cute.{name}" for name in ("memref.load", "memref.load_vec", "memref.store", "memref.store_vec", "copy")),
        *("cute.ptr.load", "cute.ptr.store", "llvm.load", "llvm.store", "llvm.atomicrmw", "llvm.cmpxchg"),
        *("nvvm.load.ext", "nvvm.store.ext", "nvvm.atomicrmw", "nvvm.red"),
    )
)
_STARTS = (Note.RUNS_IF_TRUE, Note.RUNS_IF_FALSE)
_FLOAT_IS_NOT_ZERO = 13  # `une`, as Python takes NaN for true.


def start_of_a_risky_side(bookmark: Operation) -> Operation | None:
    """The first operation after the bookmark, if anything from there on can fault. Takes the bookmark out."""
    start = operation = following(bookmark)
    bookmark.erase()
    while operation is not None:
        if any(map(_can_fault, _with_all_inside(operation))):
            return start
        operation = following(operation)
    return None


def _what_to_skip(program: Program, start: Operation) -> list[Operation]:
    """Of the right side that starts at this note. Nothing, if it must stay as on stock."""
    outermost: dict[Operation, Operation] = {}  # For each operation, the one of the side's own block that holds it.
    operation, open_sides = start, 1
    while open_sides:
        operation = following(operation)
        outermost |= dict.fromkeys(_with_all_inside(operation), operation)
        kind = notes.kind_of(operation)
        open_sides += (kind in _STARTS) - (kind is Note.JOINED)
    if not all(map(_is_of_one_thread, outermost)):
        return []
    skipped = _what_can_fault(list(outermost))
    sources = [*skipped, *(each for each in outermost if each.name == "cute.memref.alloca")]
    return [] if _is_used_outside(program, sources, outermost, program.operand(operation, 0)) else skipped


def _is_of_one_thread(operation: Operation) -> bool:
    """Not a vote, a shuffle or a barrier, nor inline PTX or an unknown operation, which may be one."""
    if operation.name.startswith(_USE_AN_ATOM):
        return "universal" in str(operand_types(operation)[0])
    return operation.name in _ACCESSES or operation.name.startswith(_OF_ONE_THREAD)


def _is_used_outside(
    program: Program, sources: list[Operation], outermost: dict[Operation, Operation], joined: Value
) -> bool:
    """Whether anything but the joined result takes their values out, as a property that keeps what it loads does."""
    reached = {outermost[each] for each in sources}
    pending = list(reached)
    while pending:
        users = {user for each in program.results(pending.pop()) if each != joined for user, _ in uses(each)}
        if not users <= outermost.keys():
            return True
        pending += (new := {outermost[each] for each in users} - reached)
        reached |= new
    return False


def _what_can_fault(operations: list[Operation]) -> list[Operation]:
    """And what must be skipped with it."""
    found = [*filter(_can_fault, operations)]
    # On the zero that stands for a skipped load, such a loop might never end.
    loops = [*filter(_may_never_end, operations)]
    if not all(map(_can_be_skipped_whole, loops)):
        return []
    # A skipped write leaves registers undefined, and LLVM drops every path that would branch on those.
    skips_a_write = any(not each.results for each in found)
    registers = [each for each in operations if skips_a_write and each.name in _LOADS and not _can_fault(each)]
    return [*found, *loops, *registers]


def _with_all_inside(operation: Operation) -> list[Operation]:
    if not len(operation.regions):
        return [operation]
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
    given, carried = [*operand_types(loop)], [*loop.results.types]
    return given[len(given) - len(carried) :] == carried


def _can_fault(operation: Operation) -> bool:
    if (name := operation.name) in _DIVISIONS:
        return (constant(ir.Value(operation.operands[1])) or 0) <= 0
    if name in _DIVISIONS_OF_SHAPES:
        dividend, divisor = operand_types(operation)
        return "?" in str(divisor) and dividend == operation.results.types[0]
    if name in _LOADS:
        memory, *index = map(str, operand_types(operation))
        return "rmem" not in memory or "?" in "".join(index)  # A register at a fixed index is always there.
    return name in _ACCESSES


def put_under_their_conditions(program: Program) -> None:
    sides = [(start, _what_to_skip(program, start)) for kind in _STARTS for start in program.notes.get(kind, ())]
    may_be_skipped = {operation for _, operations in sides for operation in operations}
    may_be_skipped -= _those_read_before(program, may_be_skipped)
    # An operation's hash changes with its operands, so the set serves only until the first change.
    sides = [(start, [each for each in operations if each in may_be_skipped]) for start, operations in sides]
    for start, operations in sides:
        for operation in operations:
            log_change("short-circuit", "runs the right side of `and` or `or` only where Python would", start)
            build = Builder.before(operation)
            is_true = _truth(build, program.operand(start, 0))
            runs = is_true if notes.kind_of(start) is Note.RUNS_IF_TRUE else build.negation(is_true)
            if operation.name in _DIVISIONS:
                divisor = program.operand(operation, 1)
                operation.operands[1] = build.arith("select", runs, divisor, build.constant(1, divisor.type))
            else:
                _skip_unless(program, operation, runs)
    for kind in (*_STARTS, Note.JOINED):
        program.remove_notes(kind)


def _those_read_before(program: Program, may_be_skipped: set[Operation]) -> set[Operation]:
    """As in the test for NaN, `t[i] == 0 or t[i] != t[i]`. Such a load adds no fault."""

    def position(load: Operation) -> Any:
        coordinate = program.operand(load, 1)
        is_made = producer_name(coordinate) == "cute.make_coord"
        return load.block, ((coordinate.type, *program.operands(coordinate.owner)) if is_made else coordinate)

    @functools.cache
    def first_loads(tensor: Value) -> dict[Any, Operation]:
        """By position, of those that always run."""
        found: dict[Any, Operation] = {}
        for load, _ in uses(tensor):
            if load.name == "cute.memref.load" and load not in may_be_skipped:
                where = position(load)
                if where not in found or load.is_before_in_block(found[where]):
                    found[where] = load
        return found

    def was_read_before(load: Operation) -> bool:
        first = first_loads(program.operand(load, 0)).get(position(load))
        return first is not None and first.is_before_in_block(load)

    return {each for each in may_be_skipped if each.name == "cute.memref.load" and was_read_before(each)}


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
