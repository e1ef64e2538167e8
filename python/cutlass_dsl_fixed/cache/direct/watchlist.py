"""A quick check that nothing which a fingerprint has described has changed since."""

import operator
from collections.abc import Iterable, Mapping
from itertools import repeat
from types import FunctionType
from typing import Any

from ...upstream.patches import ABSENT, dictionary_behind
from ...upstream.snapshot import deep_copy
from . import memos, steps, values


class _Members:
    """Entries of many dictionaries, which one loop reads with no Python."""

    def __init__(self) -> None:
        self.owners: list[dict[str, Any]] = []
        self.names: list[str] = []
        self.values: list[Any] = []

    def add(self, members: Mapping[str, Any], names: Iterable[str]) -> None:
        owner = dictionary_behind(members)
        for name in names:
            self.owners.append(owner)
            self.names.append(name)
            self.values.append(owner.get(name, ABSENT))


class Watchlist:
    def __init__(self) -> None:
        self._identical, self._equal = _Members(), _Members()
        self._sized: list[Any] = []
        self._sizes: list[int] = []
        self._tables: list[Any] = []
        self._copies: list[Any] = []
        self._others: list[tuple[Any, Any, Any]] = []

    def is_unchanged(self) -> bool:
        same, equal = self._identical, self._equal
        if not all(map(operator.is_, map(dict.get, same.owners, same.names, repeat(ABSENT)), same.values)):
            return False
        if [*map(dict.get, equal.owners, equal.names, repeat(ABSENT))] != equal.values:
            return False
        if [*map(len, self._sized)] != self._sizes or self._tables != self._copies:
            return False
        for read, source, seen in self._others:
            if (now := read(source)) is not seen and not values.is_unchanged(now, seen):
                return False
        return True

    def watch_members_of_the_dsl(self, members: Mapping[str, Any], names: Iterable[str]) -> None:
        self._equal.add(members, names)

    def watch_size(self, members: Mapping[str, Any]) -> None:
        self._sized.append(dictionary_behind(members))
        self._sizes.append(len(members))

    def watch_table(self, table: Any) -> None:
        """For a dictionary, list or set of plain data, which `==` can judge."""
        self._tables.append(table)
        self._copies.append(deep_copy(table))

    def watch_reading(self, read: Any, source: Any) -> None:
        """As it is now."""
        if read is steps.global_named:
            scope, name = source
            self._identical.add(scope, [name])
            self._identical.add(steps.BUILTINS, () if name in scope else [name])
        elif read is steps.attribute_named:
            self._identical.add(vars(source[0]), [source[1]])
        elif read is values.attributes_of and isinstance(source, type | FunctionType):
            self._identical.add(vars(source), read(source))
            self.watch_size(vars(source))
        elif read is memos.agrees:  # An entry that the trace made must still be there.
            function, needed, computed = source
            self._others.append((read, (function, needed | computed, {}), True))
        elif read is values.members_of:  # In their order.
            self._others.append((tuple, source, tuple(source)))
        else:
            self._others.append((read, source, read(source)))
