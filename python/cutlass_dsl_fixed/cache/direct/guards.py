"""A quick check that nothing which a fingerprint has described has changed since."""

import gc
import operator
from collections.abc import Iterable, Mapping
from itertools import repeat
from types import FunctionType
from typing import Any

from .. import sources
from ..dsl_snapshot import deep_copy
from . import steps, values
from .values import ABSENT


def _dictionary_behind(members: Mapping[str, Any]) -> dict[str, Any]:
    """A class shows its own only through a proxy, which is slower to read."""
    return members if type(members) is dict else gc.get_referents(members)[0]  # type: ignore[no-any-return]


class Guards:
    """Most inputs are entries of dictionaries. Those are compared by identity in one loop that runs no Python."""

    def __init__(self) -> None:
        self._owners: list[dict[str, Any]] = []
        self._names: list[str] = []
        self._values: list[Any] = []
        self._sized: list[Any] = []
        self._sizes: list[int] = []
        self._tables: list[Any] = []
        self._copies: list[Any] = []
        self._others: list[tuple[Any, Any, Any]] = []

    def hold(self) -> bool:
        found = map(dict.get, self._owners, self._names, repeat(ABSENT))
        if not all(map(operator.is_, found, self._values)) or [*map(len, self._sized)] != self._sizes:
            return False
        if self._tables != self._copies:
            return False
        for read, source, seen in self._others:
            if (now := read(source)) is not seen and not values.is_unchanged(now, seen):
                return False
        return True

    def watch_entries(self, members: Mapping[str, Any], names: Iterable[Any], *, and_size: bool = False) -> None:
        owner = _dictionary_behind(members)
        for name in names:
            self._owners.append(owner)
            self._names.append(name)
            self._values.append(owner.get(name, ABSENT))
        if and_size:
            self._sized.append(owner)
            self._sizes.append(len(owner))

    def watch_table(self, table: Any) -> None:
        """For a dictionary, list or set of plain data, which `==` can judge."""
        self._tables.append(table)
        self._copies.append(deep_copy(table))

    def watch_reading(self, read: Any, source: Any) -> None:
        """As it is now."""
        if read is steps.global_named:
            scope, name = source
            self.watch_entries(scope, [name])
            self.watch_entries(steps.BUILTINS, () if name in scope else [name])
        elif read is steps.attribute_named:
            self.watch_entries(vars(source[0]), [source[1]])
        elif read is sources.original_code:
            self._others.append((operator.attrgetter("__code__"), source, source.__code__))
        elif read is values.attributes_of and isinstance(source, type | FunctionType):
            self.watch_entries(vars(source), read(source), and_size=True)
        else:
            self._others.append((read, source, read(source)))
