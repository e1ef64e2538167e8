"""Which operations with an effect depend on a value."""

from . import notes
from .notes import Note
from .program import Operation, Program, Value, uses

_PURE_DIALECTS = ("arith.", "math.", "vector.", "cute.", "builtin.")
_MAKE_A_LAYOUT = ("cute.make_layout", "cute.make_ordered_layout", "cute.make_identity_layout")
_READ_AN_EXTENT = ("cute.get_shape", "cute.size", "cute.cosize")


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
