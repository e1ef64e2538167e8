"""The copies of lists and objects that the DSL makes for a dynamic branch or loop, and what was changed in them.

Each body gets a copy of what the region carries, and afterwards the variable is bound to yet another. So a jit helper's
caller, who holds the original, sees no change.
"""

import functools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from .slots import Container, copies_itself

Path = tuple[Any, ...]


class Copy(NamedTuple):
    holder: Any
    original: Any  # From which it descends, perhaps through other copies.
    places: Container


class Copies:
    """Those that one call of a jit function has made, oldest first."""

    def __init__(self) -> None:
        self._by_id: dict[int, Copy] = {}
        self._objects: dict[int, Container] = {}  # Each original but a list, as it was at its first copy.

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def add(self, holder: Any, source: Any) -> None:
        if holder is not source:
            original = self.original_of(source)
            self._by_id[id(holder)] = Copy(holder, original, Container.of("", holder))
            if type(original) is not list and id(original) not in self._objects:
                self._objects[id(original)] = Container.of("", original)

    def original_of(self, holder: Any) -> Any:
        return copy.original if (copy := self._by_id.get(id(holder))) else holder

    def changes_to(self, original: Any) -> dict[Any, Any]:
        """By the key of each item that was assigned in any copy, what the newest copy holds."""
        copies = [each.places for each in self._by_id.values() if each.original is original]
        newest = dict(_items_of(copies[-1].items)) if copies else {}
        changes = {key: newest[key] for each in copies for key, _, _ in each.changes() if key in newest}
        # Round a region in a method, the DSL itself assigns a copy's attributes to `self`.
        places = self._objects.get(id(original))
        return {} if places and any(key in changes for key, _, _ in places.changes()) else changes


class Carried:
    """What one branch or loop carries, of the objects that are followed."""

    def __init__(self, variables: list[Any], copies: Copies) -> None:
        self.variables, self._copies = variables, copies
        self._sources = dict(_holders_in(variables))
        # All that existed before the body began, which the caller may add to. The values keep the ids alive.
        self.from_outside = {id(each): each for each in self._sources.values()}

    def __bool__(self) -> bool:
        return bool(self._sources)

    def note_copies(self, variables: list[Any]) -> None:
        """As the DSL has rebuilt the variables, for a body or for what follows the region."""
        for path, holder in _holders_in(variables):
            self.from_outside[id(holder)] = holder
            if path in self._sources:
                self._copies.add(holder, self._sources[path])

    def forget_what_is_bound_anew(self, variables: list[Any]) -> None:
        """After `a = [...]` in a body, a change to `a` is no longer meant for the first list."""
        now, original_of = dict(_holders_in(variables)), self._copies.original_of
        self._sources = {
            path: source for path, source in self._sources.items() if original_of(now.get(path)) is original_of(source)
        }


class Watch:
    """What `helper-changes` knows of one trace."""

    def __init__(self) -> None:
        self.regions: list[Carried] = []  # Of the branches and loops in progress, outermost first.
        self.copies = [Copies()]  # Of the traced function, and of each jit helper in progress.
        self.changes: dict[int, Any] = {}  # Why a value must not be used, by its hash.
        self.forbidden_keys: dict[int, set[Any]] = {}  # The places that got such a value, by the id of their holder.


def _holders_in(group: Any, path: Path = (), outer: tuple[int, ...] = ()) -> Iterator[tuple[Path, Any]]:
    """Each followed object at any depth, with the indices and names that lead to it."""
    for key, item in _items_of(group):
        if _has_parts(type(item)) and id(item) not in outer:
            if _is_followed(item):
                yield (*path, key), item
            parts = item if isinstance(item, tuple | list | dict) else getattr(item, "__dict__", ())
            yield from _holders_in(parts, (*path, key), (*outer, id(item)))


def _is_followed(item: Any) -> bool:
    return type(item) is list or copies_itself(type(item))  # The DSL updates a dict or a plain dataclass in place.


def _items_of(group: Any) -> Any:
    return group.items() if isinstance(group, dict) else enumerate(group)


def _is_taken_apart(kind: type) -> bool:
    """Whether the DSL carries what it holds."""
    if copies_itself(kind):
        return True
    is_a_record = issubclass(kind, SimpleNamespace) or hasattr(kind, "__dataclass_fields__")
    return issubclass(kind, tuple | list | dict) or (is_a_record and not hasattr(kind, "__extract_mlir_values__"))


_has_parts: Callable[[type], bool] = functools.lru_cache(maxsize=1024)(_is_taken_apart)
