"""A helper changes a run-time value in a list or an object, and the change happens always, once or never.

The DSL carries through a dynamic branch or loop only the variables that the body's own source assigns or calls a method
of, and carries them as copies. So it misses what a plain helper changes there, and a jit helper's caller misses what
the helper changes in a copy. This finds both kinds of change, and refuses a program that goes on to use the value.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note, Trace
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.frames import users_line
from cutlass_dsl_fixed.upstream.regions import HelperCall, Region

from .copies import Carried, Copies, Watch
from .slots import Container, reachable_from, reachable_in_a_call

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program

CHANGES_RESULTS = True

_LOOPS = ("for", "while")

Place = tuple[int, Any]  # The index of a container, and a key in it.


@step(targets.TRACE_REGION)
def watch_what_the_bodies_can_reach(region: Region) -> Iterator[None]:
    if not (trace := notes.current()):
        yield
        return
    carried = Carried([] if region.kind == "ifexp" else region.carried, trace.state(Watch).copies[-1])
    if carried:
        region.after_each_body.append(carried.forget_what_is_bound_anew)
    if containers := reachable_from(region.builders, leave_out=region.carried):
        carried.from_outside.update({id(each.holder): each.holder for each in containers})
        watch = _NotCarried(trace, region, containers)
        region.before_each_body.append(watch.allow_what_changed_under_this_condition)
        region.after_each_body.append(watch.compare)
    trace.state(Watch).regions.append(carried)
    try:
        yield
    finally:
        trace.state(Watch).regions.pop()


class _NotCarried:
    """The lists, dicts and objects that the bodies of one branch or loop can reach, and that it does not carry."""

    def __init__(self, trace: Trace, region: Region, containers: list[Container]) -> None:
        self._trace, self._region, self._containers = trace, region, containers
        self._bodies_left = len(region.builders)
        self._under_then: dict[Place, tuple[Any, Any]] = {}  # The old and the new number.
        self._allowed: dict[Place, Any] = {}  # What the current body got in place of a stand-in.
        self._repeated: set[Place] = set()

    def allow_what_changed_under_this_condition(self) -> None:
        """So that constants are folded as on stock."""
        if not self._trace.state(Watch).forbidden_keys:
            return
        from .unseen_changes import as_on_stock_here

        for index, container in enumerate(self._containers):
            for key in filter(container.has, self._trace.state(Watch).forbidden_keys.get(id(container.items), ())):
                if (value := as_on_stock_here(self._trace, container.items[key])) is not container.items[key]:
                    self._allowed[index, key] = container.items[key] = value

    def compare(self, _: list[Any]) -> None:
        self._bodies_left -= 1
        while self._allowed:
            (index, key), value = self._allowed.popitem()
            if (container := self._containers[index]).has(key) and container.items[key] is value:
                container.items[key] = container.before[key]
            else:
                self._repeated.add((index, key))
        changes = {
            (index, key): (old, new) for index, each in enumerate(self._containers) for key, old, new in each.changes()
        }
        under_then = self._under_then
        for place, (old, new) in (under_then | changes).items():
            container, key = self._containers[place[0]], place[1]
            is_set_alike = place in changes and place in under_then and _is_same(under_then[place][1], new)
            if not is_set_alike and _is_a_run_time_change(old, new):
                if self._bodies_left and self._region.kind not in _LOOPS:  # `else` starts from what `if` started from.
                    under_then[place], container.items[key] = (old, new), old
                else:
                    self._forbid(place, old, new, is_of_this_body=place in changes)
            container.before[key] = container.items[key]

    def _forbid(self, place: Place, old: Any, new: Any, *, is_of_this_body: bool) -> None:
        from cutlass._mlir import ir

        from . import unseen_changes

        container, key, kind = self._containers[place[0]], place[1], self._region.kind
        file, line = users_line()
        name, variable = container.label(key), container.name.partition("[")[0].partition(".")[0]
        refusal = (
            f"{file}:{line}: a helper changes `{name}` under this dynamic `{kind}`, which does not carry it, so the "
            f"change would happen {'once' if kind in _LOOPS else 'always'}. Have the helper return the "
            f"value and assign it here, as in `{variable} = helper({variable})`."
        )
        inner = unseen_changes.change_behind(self._trace, new)
        is_repeated = place in self._repeated or bool(inner and inner.is_repeated)
        if kind in _LOOPS and (is_repeated or unseen_changes.depends_on(new, old)):
            raise user_error(refusal)
        block = ir.InsertionPoint.current.block
        condition = unseen_changes.condition_of_a_change(
            block if is_of_this_body else block.owner.regions[0].blocks[0], new
        )
        change = unseen_changes.UnseenChange(new, refusal, condition, is_repeated)
        unseen_changes.forbid(self._trace, container.items, key, old, change)


def _is_same(a: Any, b: Any) -> bool:
    from cutlass._mlir import ir

    a, b = (getattr(each, "value", each) for each in (a, b))
    if isinstance(a, ir.Value) and isinstance(b, ir.Value):
        return bool(ir.Value(a) == ir.Value(b))
    return isinstance(a, int | float) and isinstance(b, int | float) and a == b


def _is_a_run_time_change(old: Any, new: Any) -> bool:
    from cutlass.base_dsl.typing import Numeric

    are_numbers = all(isinstance(each, Numeric | int | float) for each in (old, new))
    return are_numbers and (isinstance(old, Numeric) or isinstance(new, Numeric)) and not _is_same(old, new)


@wraps("cutlass.cutlass_dsl.cutlass:pack_from_irvalue")
def note_the_copies(
    ir_values: Any, pytree_def: Any, mixed_values: Any, *args: Any, original: Original, **kwargs: Any
) -> Any:
    variables = original(ir_values, pytree_def, mixed_values, *args, **kwargs)
    if (trace := notes.current()) and trace.state(Watch).regions:
        carried = trace.state(Watch).regions[-1]
        if carried.variables is mixed_values and carried.from_outside:
            carried.note_copies(variables)
    return variables


@step(targets.CALL)
def watch_the_copies_that_it_makes(call: HelperCall) -> Iterator[None]:
    """A helper that returns something may be handing its copy back, and its caller may count on the original."""
    call.trace.state(Watch).copies.append(copies := Copies())
    try:
        yield
    finally:
        call.trace.state(Watch).copies.pop()
    if copies and call.result is None:
        for container in reachable_in_a_call(call.function, call.arguments_by_name()):
            changes = copies.changes_to(container.holder)
            if changes and not _may_come_from_outside_the_region(call.trace, container.holder):
                for key in filter(container.has, changes):
                    _forbid_the_old_item(call, container, key, changes[key])


def _may_come_from_outside_the_region(trace: Trace, holder: Any) -> bool:
    """Programs hand one list to a helper in each of two branches, and count on each starting from the same."""
    from cutlass._mlir import ir

    from cutlass_dsl_fixed.ir.program import blocks_round

    if len(list(blocks_round(ir.InsertionPoint.current.block))) > len(trace.state(Watch).regions):
        return True  # As under `if_generate`, where nothing tells what the body can reach.
    if not trace.state(Watch).regions:
        return False
    outside = trace.state(Watch).regions[-1].from_outside
    for copies in reversed(trace.state(Watch).copies):
        holder = copies.original_of(holder)
        if any(copies.original_of(each) is holder for each in outside.values()):
            return True
    return False


def _forbid_the_old_item(call: HelperCall, container: Container, key: Any, new: Any) -> None:
    from cutlass.base_dsl.typing import Numeric, as_numeric
    from cutlass.cute import Pointer, Tensor, TensorSSA

    from .unseen_changes import UnseenChange, change_behind, forbid, is_only_carried

    old, helper = container.items[key], call.function.__name__
    if (earlier := change_behind(call.trace, old)) and earlier.condition is None:
        return  # Any use of it is refused already.
    if type(container.holder) is list:
        is_lost = isinstance(old, Numeric | int | float | Pointer | Tensor | TensorSSA)
    else:  # A Python number in an object is a constant. And a method's branch assigns every attribute anew.
        is_lost = isinstance(old, Numeric) and not is_only_carried(new, old)
    if is_lost and not _is_same(old, new):
        file, line = users_line()
        variable = container.name.partition("._")[0]
        refusal = (
            f"{file}:{line}: `{helper}` changes `{container.label(key)}` in a copy, which the DSL makes for a dynamic "
            f"branch or loop, so its caller would go on with the old value. Have `{helper}` return `{variable}`, "
            "and assign the result here."
        )
        like = as_numeric(old) if isinstance(old, int | float) else old
        forbid(call.trace, container.items, key, like, UnseenChange(old, refusal))


@step(targets.FINISH_TRACE)
def refuse_the_use_of_a_changed_value(program: "Program", trace: Trace) -> None:
    if Note.CHANGED_UNSEEN in program.notes:
        from .unseen_changes import first_refusal

        if refusal := first_refusal(program, trace):
            raise user_error(refusal)
