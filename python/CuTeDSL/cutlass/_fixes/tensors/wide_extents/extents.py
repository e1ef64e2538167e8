"""Undoing the cut of a 64-bit extent where the program widens it, and checking it where the program does not."""

import contextlib
from collections.abc import Callable, Iterator

from cutlass_dsl_fixed.ir.arithmetic import Builder
from cutlass_dsl_fixed.ir.dependence import effects_of
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import Program, Value, integer_width, uses

from .host_checks import Condition, HostChecks
from .products import in_64_bits


def restore_or_check(program: Program, status: int) -> None:
    checks = []
    with contextlib.ExitStack() as true_products:
        for cut in dict.fromkeys(program.noted(Note.CUT)):
            whole = program.operand(cut.owner, 0)
            _restore_widenings(program, cut, whole)
            checks.append((effects_of(program, cut), whole))
        for product in dict.fromkeys(program.noted(Note.PRODUCT)):
            if any(effects := effects_of(program, product)):
                whole = true_products.enter_context(in_64_bits(program, product))
                restored = sum(_restore_widenings(program, each, whole) for each in _scalars_of(program, product))
                checks.append((effects_of(program, product) if restored else effects, whole))
        # The checks come last: `HostChecks` remembers values, and restoring a widening erases one.
        guard = HostChecks(program)
        for effects, whole in checks:
            for users, largest in zip(effects, (2**31 - 1, 2**32 - 1), strict=True):
                guard.refuse([whole], users, _is_outside(whole, largest), status)


def _scalars_of(program: Program, number: Value) -> Iterator[Value]:
    """The plain integers that are read from one of CuTe's."""
    for user, _ in uses(number):
        if user.name == "cute.get_scalars":
            yield program.result(user)
        elif user.name == "cute.get_leaves":
            yield from _scalars_of(program, program.result(user))


def _is_outside(whole: Value, largest: int) -> Condition:
    def condition(build: Builder, available: Callable[[Value], Value]) -> Value:
        value = available(whole)
        return build.arith("ori", build.compare("slt", value, -(2**31)), build.compare("sgt", value, largest))

    return condition


def _restore_widenings(program: Program, cut: Value, whole: Value) -> int:
    """Returns how many there were."""
    count = 0
    for user, _ in uses(cut):
        if user.name in ("arith.extsi", "arith.extui") and integer_width(widened := program.result(user)) == 64:
            widened.replace_all_uses_with(whole)
            user.erase()
            count += 1
    return count
