"""Making each signed operation read an unsigned operand by its true value."""

from collections.abc import Callable
from typing import NamedTuple

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import Builder, attributes_of, comparison, predicate_of, with_width
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import (
    Operation,
    Program,
    Value,
    constant,
    counting_loop,
    enclosing_function,
    integer_width,
    producer,
    uses,
)

from .bits_in_use import BitsInUse
from .unsigned_memory import LOADS
from .unsigned_ranges import MOVES, PASSING_ON, REDUCTIONS, Ranges, reduction_kind

_UNSIGNED_TWINS = {
    "arith.extsi": "arith.extui",
    "arith.sitofp": "arith.uitofp",
    "arith.shrsi": "arith.shrui",
    "arith.divsi": "arith.divui",
    "arith.floordivsi": "arith.divui",
    "arith.remsi": "arith.remui",
    "arith.minsi": "arith.minui",
    "arith.maxsi": "arith.maxui",
}
_DIVISIONS = ("arith.divsi", "arith.floordivsi", "arith.remsi")
_SIGNED_OPERATIONS = frozenset((*_UNSIGNED_TWINS, *REDUCTIONS, "arith.cmpi", "math.absi"))


def can_a_cast_tell(value: Value, kind: Note) -> bool:
    """Not if the value cannot come from an unsigned one, or has just been cast in the same way."""
    if (operation := producer(value)) is None:
        return True
    if (name := operation.name) == notes.OPERATION:
        return notes.kind_of(operation) not in (kind, Note.CAST_TO_SIGNED)
    return bool(name in PASSING_ON or name.startswith(("scf.", *LOADS)))


class Misreading(NamedTuple):
    result: int  # The hash of the value.
    operation: str
    width: int  # Of the operand.
    is_stated: bool  # The program has said that the operand is unsigned.


def read_by_true_value(program: Program) -> list[Misreading]:
    """Returns what it has changed."""
    ranges = Ranges(program, _reads_as_signed)
    misreadings: dict[Value, tuple[Operation, list[Value]]] = {}
    for value in filter(ranges.can_be_large, ranges):
        for user, index in uses(value):
            if _reads_as_signed(user, index) and not ranges.reads_a_lost_value(user):
                result = program.argument(user, 0) if user.name == "scf.for" else program.result(user)
                misreadings.setdefault(result, (user, []))[1].append(value)
    bits = BitsInUse(program)
    misreadings = {result: each for result, each in misreadings.items() if bits.can_tell(each[0], result)}
    unstated = ranges.unstated() if misreadings else set()
    changes = [
        Misreading(hash(result), _name_of(operation), integer_width(operands[0]), unstated.isdisjoint(operands))
        for result, (operation, operands) in misreadings.items()
    ]
    # New operations read the old results, so nothing is replaced until all are built.
    rewriter = _Rewriter(program, ranges)
    for finish in [rewriter.rewrite(operation, result) for result, (operation, _) in misreadings.items()]:
        finish()
    for kind in set(program.notes) - {Note.CUT, Note.CUT_AS_UNSIGNED, Note.PRODUCT}:
        program.remove_notes(kind)
    return changes


def _name_of(operation: Operation) -> str:
    return "a conversion to BFloat16" if notes.kind_of(operation) else str(operation.name)


def _reads_as_signed(user: Operation, index: int) -> bool:
    name = user.name
    if name == "arith.cmpi":
        return predicate_of(user).startswith("s")
    if name in REDUCTIONS:
        return reduction_kind(user) in ("minsi", "maxsi")
    if name == "scf.for":
        return index < 3
    if notes.kind_of(user) is Note.BYTES_AS_BFLOAT:
        return index == 1
    return name in _SIGNED_OPERATIONS and (name, index) != ("arith.shrsi", 1)


class _Rewriter:
    def __init__(self, program: Program, ranges: Ranges) -> None:
        self._program, self._ranges = program, ranges
        self._flags: dict[Value, Value] = {}

    def rewrite(self, operation: Operation, result: Value) -> Callable[[], None]:
        """Builds the right operations beside the wrong one, and returns the step that puts them in its place."""
        if operation.name == "scf.for":
            return self._rewrite_loop(operation, result)
        right = self._right_result(Builder.before(operation), operation, result)

        def finish() -> None:
            result.replace_all_uses_with(right)
            if not notes.kind_of(operation):
                operation.erase()

        return finish

    def _right_result(self, build: Builder, operation: Operation, result: Value) -> Value:
        name, operands = operation.name, self._program.operands(operation)
        if notes.kind_of(operation):
            floats = build.value("arith.uitofp", ir.VectorType.get(result.type.shape, ir.F32Type.get()), operands[1])
            converted = build.value("arith.truncf", result.type, floats)
            return build.arith("select", self._is_large(operands[1]), converted, operands[0])
        if name == "math.absi":
            return self._magnitude(build, operands[0])
        read = operands[:1] if name == "arith.shrsi" else operands
        if not any(self._ranges[each].can_be_negative for each in read):
            if name == "arith.cmpi":
                unsigned = comparison(predicate_of(operation).replace("s", "u", 1))
                return build.value(name, result.type, *operands, predicate=unsigned)
            if name in _UNSIGNED_TWINS:
                return build.value(_UNSIGNED_TWINS[name], result.type, *operands)
        if len(read) == 1 and name in _UNSIGNED_TWINS:
            both = (build.value(each, result.type, *operands) for each in (_UNSIGNED_TWINS[name], name))
            return build.arith("select", self._is_large(operands[0]), *both)
        if name in _DIVISIONS:
            return self._divide(build, name, *operands)
        return build.resized("trunci", self._in_double_width(build, operation, result), integer_width(result))

    def _in_double_width(self, build: Builder, operation: Operation, result: Value) -> Value:
        operands = [self._widened(build, each) for each in self._program.operands(operation)]
        width = 1 if operation.name == "arith.cmpi" else 2 * integer_width(result)
        return build.value(operation.name, with_width(result, width), *operands, **attributes_of(operation))

    def _widened(self, build: Builder, value: Value) -> Value:
        both = (build.resized(name, value, 2 * integer_width(value)) for name in ("extui", "extsi"))
        return build.arith("select", self._is_large(value), *both)

    def _is_negative(self, build: Builder, value: Value) -> Value:
        return build.arith("xori", build.compare("slt", value, 0), self._is_large(value))

    def _magnitude(self, build: Builder, value: Value) -> Value:
        return _negated_if(build, self._is_negative(build, value), value)

    def _divide(self, build: Builder, name: str, a: Value, b: Value) -> Value:
        """By magnitudes, since a division in 128 bits would need a library."""
        sizes = self._magnitude(build, a), self._magnitude(build, b)
        rest = build.arith("remui", *sizes)
        if name == "arith.remsi":
            return _negated_if(build, self._is_negative(build, a), rest)
        is_negative = build.arith("xori", self._is_negative(build, a), self._is_negative(build, b))
        quotient = build.arith("divui", *sizes)
        if name == "arith.floordivsi":
            rounds = build.arith("andi", is_negative, build.compare("ne", rest, 0))
            quotient = build.arith("addi", quotient, build.resized("extui", rounds, integer_width(a)))
        return _negated_if(build, is_negative, quotient)

    def _rewrite_loop(self, loop: Operation, variable: Value) -> Callable[[], None]:
        """Count the steps from zero, since a variable whose last step passes the largest number would wrap."""
        first, last, step = (self._program.operand(loop, index) for index in range(3))
        loop.attributes["unsignedCmp"] = ir.UnitAttr.get()
        if constant(step) == 1 and not (self._ranges[first].can_be_negative or self._ranges[last].can_be_negative):
            return lambda: None
        build = Builder.before(loop)
        zero, one = (build.constant(number, first.type) for number in (0, 1))
        span = build.arith("subi", build.arith("subi", last, first), one)
        # Stock divides by no step, so one of zero must not end the process where the loop is empty.
        steps = build.arith("addi", build.arith("divui", span, build.arith("maxui", step, one)), one)
        runs = build.compare("slt", self._widened(build, first), self._widened(build, last))
        count = build.arith("select", runs, steps, zero)

        def finish() -> None:
            inside = Builder(notes.after_definition(variable), loop.location)
            offset = inside.arith("muli", zero, self._program.operand(loop, 2))
            variable.replace_all_uses_with(inside.arith("addi", offset, self._program.operand(loop, 0)))
            offset.owner.operands[0] = variable
            loop.operands[0], loop.operands[1], loop.operands[2] = zero, count, one

        return finish

    def _is_large(self, value: Value) -> Value:
        """At run time: whether the value's top bit is set, and stands for a large number and not for a negative one."""
        if value not in self._flags:
            build = Builder(notes.after_definition(value), value.location)
            if not self._ranges.can_be_large(value):
                self._flags[value] = build.constant(0, with_width(value, 1))
            elif not self._ranges[value].can_be_negative:
                self._flags[value] = build.compare("slt", value, 0)
            elif (handed := self._program.handed_from(value)) is not None:
                self._carry_the_flag(build, value, handed)
            else:
                self._flags[value] = self._flag_from_operands(build, value)
        return self._flags[value]

    def _carry_the_flag(self, build: Builder, value: Value, handed: list[tuple[Operation, int]]) -> None:
        """Through a variable in memory, which the compiler turns into a register. The branch or loop keeps its type."""
        function = enclosing_function(handed[0][0])
        start = Builder(ir.InsertionPoint.at_block_begin(function.regions[0].blocks[0]), function.location)
        flag_type, one = with_width(value, 1), start.constant(1, ir.IntegerType.get_signless(32))
        slot = start.value("llvm.alloca", ir.Type.parse("!llvm.ptr"), one, elem_type=ir.TypeAttr.get(flag_type))
        self._flags[value] = build.value("llvm.load", flag_type, slot)
        for user, index in handed:
            flag = self._is_large(self._program.operand(user, index))
            Builder.before(user).operation("llvm.store", [], flag, slot)

    def _flag_from_operands(self, build: Builder, value: Value) -> Value:
        has_top_bit = build.compare("slt", value, 0)
        if (loop := counting_loop(value) or self._ranges.reversed_loop(value)) is not None:
            first, last = (self._program.operand(loop, index) for index in (0, 1))
            is_below_zero = build.arith("andi", self._is_negative(build, first), build.compare("sge", value, first))
            return build.arith(
                "andi", build.arith("andi", has_top_bit, self._is_large(last)), build.negation(is_below_zero)
            )
        operation = value.owner.operation
        name, operands = operation.name, self._program.operands(operation)
        if name == "math.absi" or notes.kind_of(operation):
            return self._is_large(operands[0])
        if name in MOVES:
            operands[MOVES[name]] = map(self._is_large, operands[MOVES[name]])
            return build.value(name, with_width(value, 1), *operands, **attributes_of(operation))
        if name in (*REDUCTIONS, "arith.minsi", "arith.maxsi"):
            return build.arith(
                "andi", has_top_bit, build.compare("sge", self._in_double_width(build, operation, value), 0)
            )
        a, b = operands
        if name == "arith.subi":
            reason = build.arith("andi", self._is_large(a), build.negation(self._is_large(b)))
        elif name in ("arith.shrsi", "arith.remsi"):
            reason = self._is_large(a)
        else:
            reason = build.arith("ori", self._is_large(a), self._is_large(b))
            if name not in ("arith.addi", "arith.andi"):
                is_signed = build.arith("ori", self._is_negative(build, a), self._is_negative(build, b))
                reason = build.arith("andi", reason, build.negation(is_signed))
        return build.arith("andi", has_top_bit, reason)


def _negated_if(build: Builder, flag: Value, value: Value) -> Value:
    return build.arith("select", flag, build.arith("subi", build.constant(0, value.type), value), value)
