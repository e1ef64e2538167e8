"""Undoing the cut of a 64-bit extent where the program widens it, and checking it where the program does not."""

import contextlib
from collections.abc import Callable, Iterator

from cutlass_dsl_fixed.ir.arithmetic import Builder
from cutlass_dsl_fixed.ir.dependence import effects_of
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import Operation, Program, Value, integer_width, uses
from cutlass_dsl_fixed.upstream.fix_log import log_change

from .host_checks import Condition, HostChecks
from .products import in_64_bits


def restore_or_check(program: Program, status: int) -> None:
    checks = []
    with contextlib.ExitStack() as true_products:
        for cut, note in _with_their_notes(program, Note.CUT):
            whole = program.operand(cut.owner, 0)
            if _restore_widenings(program, cut, whole):
                log_change("wide-extents", "keeps all 64 bits of an extent", note)
            checks.append((effects_of(program, cut), whole, note))
        for product, note in _with_their_notes(program, Note.PRODUCT):
            if any(effects := effects_of(program, product)):
                whole = true_products.enter_context(in_64_bits(program, product))
                restored = sum(_restore_widenings(program, each, whole) for each in _scalars_of(program, product))
                if restored:
                    log_change("wide-extents", "computes a size in 64 bits", note)
                checks.append((effects_of(program, product) if restored else effects, whole, note))
        # The checks come last: `HostChecks` remembers values, and restoring a widening erases one.
        guard = HostChecks(program)
        for effects, whole, note in checks:
            for users, largest in zip(effects, (2**31 - 1, 2**32 - 1), strict=True):
                if guard.refuse([whole], users, _is_outside(whole, largest), status):
                    log_change("wide-extents", "checks at each call that an extent or a size fits in 32 bits", note)


def _with_their_notes(program: Program, kind: Note) -> list[tuple[Value, Operation]]:
    return list({program.operand(note, 0): note for note in program.notes.get(kind, ())}.items())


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
