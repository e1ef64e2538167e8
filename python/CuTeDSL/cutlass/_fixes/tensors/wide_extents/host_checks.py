"""Making a host function return a status, before it launches anything, where a condition holds."""

from collections.abc import Callable
from typing import Any

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import Builder, attributes_of
from cutlass_dsl_fixed.ir.program import (
    Operation,
    Program,
    Value,
    blocks_round,
    branch_of,
    constant,
    enclosing_function,
    producer,
    producer_name,
)

_DIVISIONS = ("div", "rem", "floordiv", "ceildiv")
_VIEWS = ("cute.slice", "cute.local_tile", "cute.local_partition", "cute.add_offset", "cute.tiled.")

# Gets the builder and a function that makes a value available to it. Returns true where the call must be refused.
Condition = Callable[[Builder, Callable[[Value], Value]], Value]


class _NotKnownThere(Exception):
    """The value depends on memory, on a loop or on the thread."""


class _Copier:
    """Computes values of a function, or of a kernel that it launches, at an earlier place in the host code."""

    def __init__(self, program: Program, place: Operation) -> None:
        self._program, self._place = program, place
        self._added: dict[Any, Operation] = {}  # What stands before `place` for this purpose, so none is made twice.
        self.builder = Builder.before(place)
        self._copies: dict[tuple[Value, bool], Value] = {}

    def copy(self, value: Value, only_layout: bool = False) -> Value:
        """With `only_layout`, the result serves for its layout, on which a tile's coordinate has no bearing."""
        if (value, only_layout) not in self._copies:
            self._copies[value, only_layout] = self._compute(self._first_of(value), only_layout)
        return self._copies[value, only_layout]

    def try_copy(self, value: Value) -> Value | None:
        count = len(self._added)
        try:
            return self.copy(value)
        except _NotKnownThere:
            self._copies.clear()
            while len(self._added) > count:
                self._added.popitem()[1].erase()
            return None

    def _first_of(self, value: Value) -> Value:
        """Branches and loops hand back the tensors that they touch. Look through them, and through a launch."""
        found, seen, pending = set(), {value}, [value]
        while pending:
            each = pending.pop()
            inputs = None if self._is_available(each) else self._program.inputs(each)
            if inputs is None:
                found.add(each)
            pending += [new for new in inputs or () if new not in seen]
            seen.update(inputs or ())
        if len(found) != 1:
            raise _NotKnownThere
        return found.pop()

    def _is_available(self, value: Value) -> bool:
        operation = producer(value)
        block, place = operation.block if operation is not None else value.owner, self._place
        while place.block != block:
            if place.parent.name == "func.func":
                return False
            place = place.parent
        return operation is None or (operation != place and bool(operation.is_before_in_block(place)))

    def _compute(self, value: Value, only_layout: bool) -> Value:
        if self._is_available(value):
            return value
        operation = producer(value)
        if operation is None or not self._is_pure(operation):
            raise _NotKnownThere
        name, operands = operation.name, self._program.operands(operation)
        if notes.kind_of(operation):
            return self.copy(operands[0], only_layout)
        if name == "cute.get_layout" and producer_name(operands[0]) == "cute.make_view":
            return self.copy(self._program.operand(operands[0].owner, 1))  # The pointer may exist only in the kernel.
        only_layout = only_layout or name == "cute.get_layout"
        copies = [
            self._origin_like(each)
            if only_layout and name.startswith(_VIEWS) and self._is_position(each)
            else self.copy(each, only_layout and "memref" in str(each.type))
            for each in operands
        ]
        copy = self._add(name, operation.results.types, copies, attributes_of(operation))
        return self._program.result(copy, ir.OpResult(value).result_number)

    def _add(self, name: str, types: list[Any], operands: list[Value], attributes: dict[str, Any]) -> Operation:
        key = name, tuple(types), tuple(operands), tuple(attributes.items())
        if key not in self._added:
            self._added[key] = self.builder.operation(name, types, *operands, **attributes)
        return self._added[key]

    def _is_position(self, value: Value) -> bool:
        return producer_name(value) == "cute.make_coord"

    def _origin_like(self, coordinate: Value) -> Value:
        zeros = [self._zero_like(each) for each in self._program.operands(coordinate.owner)]
        return self._program.result(self._add("cute.make_coord", [coordinate.type], zeros, {}))

    def _zero_like(self, number: Value) -> Value:
        """A number with a known divisor has a type of CuTe's, which cannot be a constant's."""
        if isinstance(number.type, ir.IntegerType):
            return self.builder.constant(0, number.type)
        zero = self.builder.constant(0, ir.IntegerType.get_signless(64 if "i64" in str(number.type) else 32))
        name = "cute.make_int_tuple" if "int_tuple" in str(number.type) else "cute.assume"
        return self._program.result(self._add(name, [number.type], [zero], {}))

    def _is_pure(self, operation: Operation) -> bool:
        dialect, _, name = operation.name.partition(".")
        if dialect == "arith":  # On the host, a division by zero ends the process.
            return not name.startswith(_DIVISIONS) or (constant(self._program.operand(operation, 1)) or 0) > 0
        return bool(notes.kind_of(operation)) or (dialect == "cute" and not ("load" in name or "alloc" in name))


class HostChecks:
    """Those of one program, which share what they compute. No operation may be erased meanwhile."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._starts: dict[Operation, _Copier] = {}

    def _start_of(self, function: Operation) -> _Copier:
        if function not in self._starts:
            self._starts[function] = _Copier(self._program, self._program.start_of(function))
        return self._starts[function]

    def refuse(self, values: list[Value], users: list[Operation], condition: Condition, status: int) -> bool:
        """Return `status` if `condition`, which reads `values`, holds and one of `users` could run.

        The check stands at the start of the host function where its inputs are known there, and else before the user or
        its launch. Values that only a kernel can compute go unchecked. Returns whether a check was added.
        """
        program = self._program
        by_site: list[tuple[Operation, list[Operation]]] = []
        for user in users:
            for site in program.launches_of(enclosing_function(user)) or [user]:
                group = next((known for each, known in by_site if each == site), None)
                by_site.append((site, [user])) if group is None else group.append(user)
        is_checked = False
        is_covered = False  # By a check at the start that depends on no branch.
        for site, group in by_site:
            function = enclosing_function(site)
            if is_covered or not _returns_a_status(function):
                continue
            start = self._start_of(function)
            host_branches = _branches_round(site)
            needed = [*values, *(flag for flag, _ in host_branches)]
            copier = start if all(start.try_copy(each) is not None for each in needed) else _Copier(program, site)
            if any(copier.try_copy(each) is None for each in values):
                continue
            builder = copier.builder
            reached = _any_reached(copier, [_branches_round(user) for user in group])
            required = [] if reached is None else [reached]
            required += _taken(copier, host_branches) if copier is start else []
            is_refused = builder.all_of(condition(builder, copier.copy), *required)
            integer = ir.IntegerType.get_signless(32)
            code = builder.arith("select", is_refused, builder.constant(status, integer), builder.constant(0, integer))
            builder.operation("cuda.return_if_error", [], code)
            is_checked, is_covered = True, copier is start and not required
        return is_checked


def _returns_a_status(function: Operation) -> bool:
    if function.name != "func.func" or function.parent.name != "builtin.module":
        return False
    return [str(each) for each in function.attributes["function_type"].value.results] == ["i32"]


def _branches_round(operation: Operation) -> list[tuple[Value, bool]]:
    """The condition of each `if` that holds the operation, and the value that it must have."""
    return list(filter(None, map(branch_of, blocks_round(operation.block))))


def _taken(copier: _Copier, branches: list[tuple[Value, bool]]) -> list[Value]:
    """A branch whose condition is not known yet counts as taken."""
    copies = [(copier.try_copy(flag), wanted) for flag, wanted in branches]
    return [flag if wanted else copier.builder.negation(flag) for flag, wanted in copies if flag is not None]


def _any_reached(copier: _Copier, paths: list[list[tuple[Value, bool]]]) -> Value | None:
    """None where some path is always taken."""
    reached = None
    for path in sorted(dict.fromkeys(map(tuple, paths)), key=len):
        flags = _taken(copier, list(path))
        if not flags:
            return None
        flag = copier.builder.all_of(*flags)
        reached = flag if reached is None else copier.builder.arith("ori", reached, flag)
    return reached
