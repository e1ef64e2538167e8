"""Undoing the cut of a 64-bit extent where the program widens it, and checking it where the program does not."""

import contextlib
from collections.abc import Callable, Iterator

from . import guards, notes
from .builder import Builder
from .notes import Note
from .products import in_64_bits
from .program import Operation, Program, Value, integer_width, uses
from .status import DOES_NOT_FIT

_PURE_DIALECTS = ("arith.", "math.", "vector.", "cute.", "builtin.")
_MAKE_A_LAYOUT = ("cute.make_layout", "cute.make_ordered_layout", "cute.make_identity_layout")
_READ_AN_EXTENT = ("cute.get_shape", "cute.size", "cute.cosize")


def restore_or_check(program: Program) -> None:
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
        # The checks come last: `Guards` remembers values, and restoring a widening erases one.
        guard = guards.Guards(program)
        for effects, whole in checks:
            for users, largest in zip(effects, (2**31 - 1, 2**32 - 1), strict=True):
                guard.refuse([whole], users, _is_outside(whole, largest), DOES_NOT_FIT)


def _scalars_of(program: Program, number: Value) -> Iterator[Value]:
    """The plain integers that are read from one of CuTe's."""
    for user, _ in uses(number):
        if user.name == "cute.get_scalars":
            yield program.result(user)
        elif user.name == "cute.get_leaves":
            yield from _scalars_of(program, program.result(user))


def _is_outside(whole: Value, largest: int) -> guards.Condition:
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


def effects_of(program: Program, cut: Value) -> tuple[list[Operation], list[Operation]]:
    """The operations whose effect depends on the cut: as an Int32, and only through a cast to Uint32.

    A layout that holds it as an extent addresses the same elements whatever that extent is, until it is read back.
    """
    found: tuple[list[Operation], list[Operation]] = ([], [])
    pending = [(cut, False, False)]
    seen = set(pending)
    while pending:
        value, is_extent, is_unsigned = pending.pop()
        for user, index in uses(value):
            handed = program.handed_to(user, index)
            if handed is None and not _is_pure(user):
                if not is_extent or "tma" in user.name:  # A TMA descriptor holds the extents.
                    found[is_unsigned].append(user)
                    continue
                if not any("memref" in str(each) for each in user.results.types):
                    continue
            is_cast = notes.kind_of(user) is Note.CUT_AS_UNSIGNED
            for result in program.results(user) if handed is None else handed:
                following = (result, _holds_an_extent(user, index, result, is_extent), is_unsigned or is_cast)
                if following not in seen and _can_vary(result, following[1]):
                    seen.add(following)
                    pending.append(following)
    return found


def _is_pure(operation: Operation) -> bool:
    return operation.name.startswith(_PURE_DIALECTS) and len(operation.results) > 0 and "load" not in operation.name


def _holds_an_extent(user: Operation, index: int, result: Value, held: bool) -> bool:
    if user.name in _READ_AN_EXTENT:
        return False
    if user.name in _MAKE_A_LAYOUT and index == 0:
        # Strides that are left out are products of the extents.
        has_strides = user.name == "cute.make_layout" and len(user.operands) > 1
        return has_strides or "?" not in str(result.type).partition(":")[2]
    return held or user.name == "cute.make_identity_tensor"


def _can_vary(value: Value, is_extent: bool) -> bool:
    """CuTe's types show each run-time number as "?". An address can vary without one."""
    text = str(value.type)
    if not text.startswith("!cute."):
        return not is_extent
    return "?" in text or (not is_extent and text.startswith(("!cute.ptr", "!cute.memref")))
