"""Which tensors and pointers of a traced program hold unsigned elements, whatever Python took them for."""

from collections.abc import Iterable, Iterator

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import Operation, Program, Value, uses

LOADS = ("cute.memref.load", "cute.memref.load_vec", "cute.ptr.load")


def views_of(program: Program, roots: Iterable[Value]) -> set[Value]:
    """The roots, and all that can only be a view of one of them."""
    roots, mixed = set(roots), set[Value]()
    while True:
        found, pending = set(roots), list(roots)
        while pending:
            for view in _next_views(program, pending.pop()):
                if view not in found and view not in mixed:
                    found.add(view)
                    pending.append(view)
        newly_mixed = {view for view in found - roots if not found.issuperset(program.inputs(view) or ())}
        if not newly_mixed:
            return found
        mixed |= newly_mixed


def _next_views(program: Program, view: Value) -> Iterator[Value]:
    for user, index in uses(view):
        if (handed := program.handed_to(user, index)) is not None:
            yield from handed
        elif notes.kind_of(user) is Note.SAME_MEMORY and index == 1:
            yield program.operand(user, 0)
        elif _makes_a_view(user):
            types = user.results.types
            yield from (program.result(user, i) for i, each in enumerate(types) if _memory(each) == _memory(view.type))


def _makes_a_view(operation: Operation) -> bool:
    name = operation.name
    return bool(name.startswith("cute") and name != "cute.recast_iter" and "fragment" not in name)


def _memory(of_type: object) -> tuple[object, object]:
    return getattr(of_type, "value_type", None), getattr(of_type, "address_space", None)


def loads_from(program: Program, views: Iterable[Value]) -> list[Value]:
    return [program.result(user) for view in views for user, index in uses(view) if user.name in LOADS and index == 0]


def written_to(program: Program, fragment: Value) -> list[Value] | None:
    """The values that are stored in a fragment, and the tensors copied to it. None if more may be written."""
    views, written = views_of(program, [fragment]), []
    for user, index in (use for view in views for use in uses(view)):
        if user.name in ("cute.memref.store", "cute.memref.store_vec"):
            element = fragment.type.value_type
            stored = (
                each for each in program.operands(user)[1:] if getattr(each.type, "element_type", each.type) == element
            )
            written.append(next(stored))
        elif user.name == "cute.copy":
            written += [program.operand(user, 1)] if index == 2 else []
        elif (handed := program.handed_to(user, index)) is not None:
            if not views.issuperset(handed):
                return None
        elif not (user.name in LOADS or notes.kind_of(user) or _only_looks(user)):
            return None
    return written


def _only_looks(operation: Operation) -> bool:
    return _makes_a_view(operation) and len(operation.results) > 0 and operation.name != "cute.ptrtoint"
