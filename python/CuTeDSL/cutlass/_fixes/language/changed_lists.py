"""A jit helper's loop updates its caller's list, and the caller sees nothing. A second name misses the change too.

The DSL gives each body of a dynamic branch or loop a copy of a list, and binds the name to another copy afterwards.
Where the bodies changed items and did not bind the name anew, this writes the result back into the first list.
"""

import functools
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from cutlass_dsl_fixed.dsl import targets
from cutlass_dsl_fixed.dsl.regions import Region
from cutlass_dsl_fixed.dsl.traced import notes
from cutlass_dsl_fixed.overlay import Original, step, wraps

CHANGES_RESULTS = True

Path = tuple[Any, ...]


class _Lists:
    """Those among a region's variables, each by its path of indices and names."""

    def __init__(self, carried: list[Any]) -> None:
        self.carried = carried
        self.first = dict(_lists_in(carried))
        self.copies: dict[Path, tuple[list[Any], list[Any]]] = {}  # The current body's, and their items at its start.
        self.changed: dict[Path, set[int]] = {}
        self.bound_anew: set[Path] = set()

    def compare(self, variables: list[Any]) -> None:
        now = dict(_lists_in(variables))
        for path, (copy, items) in self.copies.items():
            if now.get(path) is not copy:
                self.bound_anew.add(path)
            elif indices := {i for i, (a, b) in enumerate(zip(copy, items, strict=False)) if a is not b}:
                self.changed.setdefault(path, set()).update(indices)

    def write_back(self, variables: list[Any]) -> None:
        after = dict(_lists_in(variables))
        written: set[int] = set()
        for path in sorted(self.changed.keys() - self.bound_anew, key=len, reverse=True):
            first, result = self.first[path], after[path]
            # Under two names, each copy has the changes that were made through its own.
            for index in self.changed[path] if id(first) in written else range(len(first)):
                inner = (*path, index)
                is_kept = inner in self.first and inner not in self.bound_anew
                first[index] = first[index] if is_kept else result[index]
            written.add(id(first))
        for path, first in self.first.items():
            if id(first) in written and path not in self.bound_anew:
                owner = functools.reduce(lambda group, key: _places_of(group[key]), path[:-1], variables)
                if isinstance(owner, list | dict):
                    owner[path[-1]] = first


def _lists_in(group: Any, path: Path = (), outer: tuple[int, ...] = ()) -> Iterator[tuple[Path, list[Any]]]:
    for key, item in group.items() if isinstance(group, dict) else enumerate(group):
        if type(item) is list:
            yield (*path, key), item
        if (places := _places_of(item)) and id(item) not in outer:
            yield from _lists_in(places, (*path, key), (*outer, id(item)))


def _places_of(item: Any) -> Any:
    """The items of what the DSL takes apart by itself. An object with `__extract_mlir_values__` copies itself."""
    if isinstance(item, tuple | list | dict):
        return item
    is_a_record = isinstance(item, SimpleNamespace) or hasattr(type(item), "__dataclass_fields__")
    return getattr(item, "__dict__", None) if is_a_record and not hasattr(item, "__extract_mlir_values__") else None


@step(targets.TRACE_REGION)
def write_changed_lists_back(region: Region) -> Iterator[None]:
    trace, lists = notes.current(), _Lists(region.carried)
    if not (trace and lists.first) or region.kind == "ifexp":
        yield
        return
    region.after_each_body.append(lists.compare)
    trace.regions.append(lists)
    try:
        yield
    finally:
        trace.regions.pop()
    variables = [region.result] if len(region.carried) == 1 else region.result
    lists.write_back(variables)
    region.result = variables[0] if len(region.carried) == 1 else variables


@wraps("cutlass.cutlass_dsl.cutlass:pack_from_irvalue")
def note_a_bodys_copies(
    ir_values: Any, pytree_def: Any, mixed_values: Any, *args: Any, original: Original, **kwargs: Any
) -> Any:
    variables = original(ir_values, pytree_def, mixed_values, *args, **kwargs)
    if (trace := notes.current()) and trace.regions and (lists := trace.regions[-1]).carried is mixed_values:
        lists.copies = {path: (copy, list(copy)) for path, copy in _lists_in(variables)}
    return variables
