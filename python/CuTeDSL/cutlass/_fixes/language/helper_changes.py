"""A plain helper changes a run-time value in a list or an object under a dynamic branch or loop, and the change happens
always, or once.

The DSL carries through a branch or loop only the variables that the body's own source assigns or calls a method of.
This compares what the body can reach before and after it. A program that goes on to use a changed number is refused.
"""

import contextlib
from typing import Any

from cutlass_dsl_fixed.dsl import slots, targets
from cutlass_dsl_fixed.dsl.errors import user_error
from cutlass_dsl_fixed.dsl.frames import users_line
from cutlass_dsl_fixed.dsl.regions import Region
from cutlass_dsl_fixed.dsl.traced import notes
from cutlass_dsl_fixed.dsl.traced.notes import Trace
from cutlass_dsl_fixed.overlay import step

CHANGES_RESULTS = True

_LOOPS = ("for", "while")


@step(targets.TRACE_REGION)
def watch_what_the_bodies_can_reach(region: Region) -> None:
    if not (trace := notes.current()):
        return
    containers = slots.reachable_from(region.builders, leave_out=region.carried)
    bodies_left = len(region.builders)
    under_then: dict[tuple[int, Any], tuple[Any, Any]] = {}  # The old and the new number of each place.

    def compare(_: list[Any]) -> None:
        nonlocal bodies_left
        bodies_left -= 1
        changes = {
            (index, key): (old, new) for index, each in enumerate(containers) for key, old, new in each.changes()
        }
        for (index, key), (old, new) in (under_then | changes).items():
            container, place = containers[index], (index, key)
            is_set_alike = place in changes and place in under_then and _is_same(under_then[place][1], new)
            if not is_set_alike and _is_a_run_time_change(old, new):
                if bodies_left and region.kind not in _LOOPS:  # `else` starts from what `if` started from.
                    under_then[place], container.items[key] = (old, new), old
                else:
                    _forbid(trace, region, container, key, old, new)
            container.before[key] = container.items[key]

    if containers:
        region.after_each_body.append(compare)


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


def _forbid(trace: Trace, region: Region, container: slots.Container, key: Any, old: Any, new: Any) -> None:
    """Puts in the place an equal number, whose use the pass will refuse."""
    from cutlass_dsl_fixed.dsl.traced.unseen_changes import depends_on, stand_in_for

    file, line = users_line()
    name, variable = container.label(key), container.name.partition("[")[0].partition(".")[0]
    refusal = (
        f"{file}:{line}: a helper changes `{name}` under this dynamic `{region.kind}`, which does not carry it, so the "
        f"change would happen {'once' if region.kind in _LOOPS else 'always'}. Have the helper return the "
        f"value and assign it here, as in `{variable} = helper({variable})`."
    )
    if region.kind in _LOOPS and depends_on(new, old):
        raise user_error(refusal)
    container.items[key] = forbidden = stand_in_for(new, old, refusal, trace)

    def put_back() -> None:
        """The object may outlast the trace."""
        with contextlib.suppress(LookupError):
            if container.items[key] is forbidden:
                container.items[key] = new

    trace.at_end.callback(put_back)


@step(targets.FINISH_TRACE)
def refuse_the_use_of_a_changed_value(program: Any, trace: Trace) -> None:
    from cutlass_dsl_fixed.dsl.traced.unseen_changes import first_refusal

    if refusal := first_refusal(program, trace):
        raise user_error(refusal)
