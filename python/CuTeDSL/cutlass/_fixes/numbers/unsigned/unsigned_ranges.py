"""Which integers of a traced program are unsigned in truth, and how large each can be.

The knowledge starts at unsigned parameters, loop bounds and loads. It ends at a left shift, a negation, `~`, a
recast, a cast or an annotation that the program writes, and any operation that is not named here.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import (
    Operation,
    Program,
    Value,
    constant,
    counting_loop,
    integer_width,
    producer,
    producer_name,
    uses,
)

from .unsigned_memory import loads_from, views_of, written_to


class Range(NamedTuple):
    """Of a value's true number. If it can be large and also negative, only the run tells what the top bit means."""

    largest: int
    can_be_negative: bool = False
    # As after `-x`, the true number may lie below what the bits can hold. What is computed from it stays as on stock.
    is_lost: bool = False
    may_have_wrapped: bool = False  # It is a sum or product that can pass what the bits can hold.


# The operands whose numbers reach the result unchanged.
MOVES = {
    "arith.select": slice(1, None),
    **dict.fromkeys(("vector.shuffle", "vector.insert", "vector.insertelement"), slice(2)),
    **dict.fromkeys(("vector.insert_strided_slice", "vector.from_elements"), slice(None)),
    **dict.fromkeys(("vector.extract", "vector.extractelement", "vector.extract_strided_slice"), slice(1)),
    **dict.fromkeys(("vector.broadcast", "vector.splat", "vector.shape_cast", "vector.transpose"), slice(1)),
    "math.absi": slice(1),
}
REDUCTIONS = ("vector.reduction", "vector.multi_reduction")
_SIGNED = ("shrsi", "divsi", "floordivsi", "remsi", "minsi", "maxsi")
_UNSIGNED = ("shrui", "divui", "remui", "minui", "maxui")
_ARITHMETIC = frozenset(
    f"arith.{name}" for name in ("addi", "subi", "muli", "andi", "ori", "xori", *_SIGNED, *_UNSIGNED)
)
_KEEP_THE_SIGN = (Note.CAST_TO_UNSIGNED, Note.CUT_AS_UNSIGNED, Note.UNSIGNED_BOUND)
_FRAGMENTS = (Note.FRAGMENT_LIKE, Note.FRAGMENT_OF_ANY_TYPE)
_NEVER_LARGE = ("arith.extui", "math.ctpop", "math.ctlz", "math.cttz")
PASSING_ON = frozenset((*MOVES, *REDUCTIONS, *_ARITHMETIC))


def reduction_kind(reduction: Operation) -> str:
    return str(reduction.attributes["kind"]).removeprefix("#vector.kind<").removesuffix(">")


class Ranges:
    """Of the values that lead to a use for which `is_a_reader` holds, or into a fragment."""

    def __init__(self, program: Program, is_a_reader: Callable[[Operation, int], bool]) -> None:
        self._program, self._is_a_reader = program, is_a_reader
        # Each look at the IR is slow, and the ranges of a loop take many rounds to settle.
        self._uses_of = functools.cache(self._follow)
        self._rule_of = functools.cache(self._rule)
        self._by_type = functools.cache(_range_by_type)
        self._ranges: dict[Value, Range] = {}
        self._signed = set(program.noted(Note.SIGNED_PARAMETER))
        typed_memory = set(program.noted(Note.UNSIGNED_MEMORY))
        parameters = program.noted(Note.UNSIGNED_PARAMETER)
        bounds = [program.result(note) for note in program.notes.get(Note.UNSIGNED_BOUND, ())]
        casts = [program.result(note) for note in program.notes.get(Note.CAST_TO_UNSIGNED, ())]
        self._stated = {*parameters, *program.noted(Note.MISREAD_PARAMETER), *casts}
        self._typed = {*bounds, *loads_from(program, typed_memory)}
        self._sources: list[Value] = []
        scalars = [*parameters, *program.noted(Note.MISREAD_PARAMETER), *filter(self._is_a_source, bounds)]
        self._settle_with_fragments(typed_memory, scalars)

    def unstated(self) -> set[Value]:
        """The values that are unsigned though no annotation or cast says so, of them or of all that they come from."""
        found = set(self._sources) - self._stated
        pending = list(found)
        while pending:
            new = {each for each in self._uses_of(pending.pop())[0] if each in self._ranges} - found - self._stated
            found |= new
            pending += new
        return found - self._typed

    def __iter__(self) -> Iterator[Value]:
        return iter(self._ranges)

    def __getitem__(self, value: Value) -> Range:
        return self._ranges.get(value) or self._by_type(value)

    def can_be_large(self, value: Value) -> bool:
        """So large that stock reads it as negative."""
        known = self._ranges.get(value)
        return known is not None and not known.is_lost and known.largest >> (integer_width(value) - 1) > 0

    def reads_a_lost_value(self, operation: Operation) -> bool:
        operands = self._program.operands(operation)[:3]
        return any(self._ranges[each].is_lost for each in operands if each in self._ranges)

    def _is_a_source(self, bound: Value) -> bool:
        """Not a difference: `range(n - 1)` of an unsigned 0 is empty on stock, and programs count on that."""
        pending = [self._program.operand(bound.owner, 0)]
        seen = set(pending)
        if producer_name(pending[0]) in _NEVER_LARGE:
            return False
        while pending:
            value = pending.pop()
            operation = producer(value)
            if producer_name(value) in ("arith.subi", "arith.xori"):
                return False
            is_computed = operation is not None and (operation.name in PASSING_ON or notes.kind_of(operation))
            inputs = self._program.operands(operation) if is_computed else self._program.inputs(value) or []
            if any((constant(each) or 0) < 0 for each in inputs):
                return False
            pending += [each for each in inputs if each not in seen]
            seen.update(inputs)
        return True

    def _settle_with_fragments(self, typed_memory: set[Value], scalars: list[Value]) -> None:
        """A fragment that got its signed type from a misread view is unsigned while all that goes into it is."""
        program, unsigned, refused = self._program, set[Value](), set[Value]()
        writes: dict[Value, list[Value] | None] = {}
        while True:
            memory = views_of(program, typed_memory | unsigned)
            self._settle([*scalars, *loads_from(program, memory)])
            before = set(unsigned)
            for fragment in self._fragments_like(memory, typed_memory) - refused:
                if fragment not in writes:
                    writes[fragment] = written_to(program, fragment)
                if any(each in memory or self.can_be_large(each) for each in writes[fragment] or ()):
                    unsigned.add(fragment)
            if unsigned == before:
                mixed = {each for each in unsigned if not self._all_unsigned(writes[each] or [], memory)}
                if not mixed:
                    return
                refused |= mixed
                unsigned = set()

    def _all_unsigned(self, written: list[Value], memory: set[Value]) -> bool:
        return all(each in memory or (integer_width(each) and not self[each].can_be_negative) for each in written)

    def _fragments_like(self, memory: set[Value], typed_memory: set[Value]) -> set[Value]:
        program = self._program
        pairs = map(program.operands, program.notes.get(Note.FRAGMENT_LIKE, ()))
        found = {fragment for fragment, model in pairs if model in memory or self.can_be_large(model)}
        asked = [each.type.value_type for each in program.noted(Note.TYPE_ASKED) if each in memory]
        found.update(each for each in program.noted(Note.FRAGMENT_OF_ANY_TYPE) if each.type.value_type in asked)
        return found - typed_memory

    def _settle(self, sources: list[Value]) -> None:
        """Ranges start empty and grow until none changes."""
        known = {each: Range(2 ** integer_width(each) - 1) for each in sources if integer_width(each) > 1}
        self._sources = list(known)
        derived = self._worth_deriving(known)
        self._ranges = {**known, **dict.fromkeys(derived, Range(0))}
        growths = dict.fromkeys(derived, 0)
        pending = dict.fromkeys(derived)
        while pending:
            del pending[value := next(iter(pending))]
            old = self._ranges[value]
            if (new := _join([old, self._rule_of(value)()])) == old:
                continue
            growths[value] += 1
            if growths[value] > 16 and new.largest > old.largest:  # A sum in a loop would creep up for ever.
                half = 2 ** (integer_width(value) - 1)
                new = new._replace(largest=half - 1 if new.largest < half else 2 * half - 1)
            self._ranges[value] = new
            pending.update((each, None) for each in self._uses_of(value)[0] if each in growths)

    def _worth_deriving(self, known: dict[Value, Range]) -> list[Value]:
        """What is computed from the known values and leads to a reader. In most programs that is little."""
        parents: dict[Value, list[Value]] = defaultdict(list)
        pending = list(known)
        while pending:
            for value in self._uses_of(parent := pending.pop())[0]:
                if value not in known and value not in self._signed:
                    pending += [] if value in parents else [value]
                    parents[value].append(parent)
        pending = [each for each in parents if self._uses_of(each)[1]]
        wanted = set(pending)
        while pending:
            pending += (new := set(parents.get(pending.pop(), ())) - wanted)
            wanted |= new
        return [each for each in parents if each in wanted]

    def _follow(self, value: Value) -> tuple[list[Value], bool]:
        """The values that are computed from this one, and whether anything asks for its range."""
        program, found, is_read = self._program, list[Value](), False
        for user, index in uses(value):
            name, kind = user.name, notes.kind_of(user)
            is_read = is_read or self._is_a_reader(user, index) or kind is Note.FRAGMENT_LIKE
            if name in MOVES:
                found += [program.result(user)] if index in range(len(user.operands))[MOVES[name]] else []
            elif name in PASSING_ON or kind in _KEEP_THE_SIGN:
                found.append(program.result(user))
            elif name == "scf.for" and index < 2:
                found.append(program.argument(user, 0))
            elif name.startswith("cute.memref.store"):
                is_read = is_read or any(map(program.notes.get, _FRAGMENTS))
            else:
                found += program.handed_to(user, index) or ()
        return found, is_read

    def _rule(self, value: Value) -> Callable[[], Range]:
        """How the value's range follows from those of others."""
        program, width = self._program, integer_width(value)
        signed = Range(2 ** (width - 1) - 1, True)
        if (loop := counting_loop(value) or self.reversed_loop(value)) is not None:
            first, last = (program.operand(loop, index) for index in (0, 1))
            return lambda: Range(self[last].largest, self[first].can_be_negative)
        if (handed := program.handed_from(value)) is not None:
            inputs = [program.operand(*each) for each in handed]
            if handed[0][0].name == "cuda.launch_ex":
                return lambda: signed if (joined := self._joined(inputs)).can_be_negative else joined
            return lambda: self._joined(inputs)
        operation = value.owner.operation
        name, operands = operation.name, program.operands(operation)
        if name in MOVES or notes.kind_of(operation):
            return lambda: self._joined(operands[MOVES.get(name, slice(1))])
        if name not in REDUCTIONS:
            constants = [None if each in self._ranges else constant(each) for each in operands]
            return lambda: self._computed(name.removeprefix("arith."), operands, constants, width)
        if reduction_kind(operation) in ("minsi", "maxsi"):
            return lambda: self._joined(operands)
        return lambda: (
            Range(2**width - 1)
            if not self._joined(operands).can_be_negative and self.can_be_large(operands[0])
            else signed
        )

    def _joined(self, values: list[Value]) -> Range:
        return _join([self[each] for each in values])

    def _computed(self, name: str, operands: list[Value], constants: list[int | None], width: int) -> Range:
        a, b = (self[each] for each in operands)
        is_negated = (name == "subi" and operands[0] not in self._ranges) or (
            name in ("muli", "xori") and any((each or 0) < 0 for each in constants)
        )
        is_masked = name == "andi" and not (a.can_be_negative and b.can_be_negative)
        if (
            (is_negated and any(map(self.can_be_large, operands)))
            or ((a.is_lost or b.is_lost) and not is_masked)
            or (name == "subi" and b.may_have_wrapped and width < 32)  # In bytes, stock's 200 - (200 + 100) is -100.
        ):
            return Range(2 ** (width - 1) - 1, can_be_negative=True, is_lost=True)
        largest = {"addi": a.largest + b.largest, "muli": a.largest * b.largest}.get(name, 0)
        return _arithmetic(name, a, b, constants, width)._replace(may_have_wrapped=largest >> width > 0)

    def reversed_loop(self, value: Value) -> Operation | None:
        """The DSL runs a loop downwards by counting upwards, and taking the count from the sum of the bounds."""
        if producer_name(value) != "arith.subi":
            return None
        total, count = self._program.operands(value.owner)
        if (loop := counting_loop(count)) is None:
            return None
        bounds = [
            self._program.operand(each.owner, 0) if notes.kind_of(producer(each)) is Note.UNSIGNED_BOUND else each
            for each in self._program.operands(loop)[:2]
        ]
        for each in self._program.inputs(total) or [total]:
            if producer_name(each) == "arith.addi":
                terms = self._program.operands(each.owner)
                if all(map(_is_same, terms, bounds)) or all(map(_is_same, reversed(terms), bounds)):
                    return loop
        return None


def _range_by_type(value: Value) -> Range:
    """Of a value that does not come from an unsigned one."""
    if (number := constant(value)) is not None:
        return Range(max(number, 0), number < 0)
    return Range(2 ** (integer_width(value) - 1) - 1, producer_name(value) not in _NEVER_LARGE)


def _is_same(a: Value, b: Value) -> bool:
    return bool(a == b or (constant(a) is not None and constant(a) == constant(b)))


def _join(ranges: list[Range]) -> Range:
    return Range._make(map(max, *ranges)) if len(ranges) > 1 else ranges[0]


def _arithmetic(name: str, a: Range, b: Range, constants: list[int | None], width: int) -> Range:
    half, full = 2 ** (width - 1), 2**width - 1
    if name in _UNSIGNED:
        a, b = (Range(full) if each.can_be_negative else each for each in (a, b))
    either = _join([a, b])
    by = constants[1] if constants[1] is not None and constants[1] > 0 else None
    if name == "andi" and not (a.can_be_negative and b.can_be_negative):
        return Range(min(each.largest for each in (a, b) if not each.can_be_negative))
    if name.startswith("shr"):
        return a._replace(largest=a.largest >> min(by or 0, width))
    if name.startswith("max"):
        return Range(either.largest, a.can_be_negative and b.can_be_negative)
    if name.startswith("min"):
        return Range(min(a.largest, b.largest), either.can_be_negative)
    if name.startswith("rem"):
        return a._replace(largest=min(a.largest, half - 1 if b.largest < half and b.can_be_negative else b.largest))
    if name not in ("addi", "andi") and any((each or 0) < 0 for each in constants):
        return Range(half - 1, True)
    if name == "subi" or either.can_be_negative:
        largest = a.largest if name == "subi" or "div" in name else either.largest
        return Range(full if largest // (by if by and "div" in name else 1) >= half else half - 1, True)
    if "div" in name:
        return Range(a.largest // (by or 1))
    all_bits = (1 << either.largest.bit_length()) - 1
    return Range(min(full, {"addi": a.largest + b.largest, "muli": a.largest * b.largest}.get(name, all_bits)))
