"""The preprocessor's module and classes as they were imported, by which to find other libraries' patches."""

import time
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

taken_at = time.time()
_namespaces: list[tuple[Mapping[str, Any], dict[str, Any]]] = []  # Each with its copy.


def take(module: ModuleType) -> None:
    classes = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__]
    _namespaces[:] = [(vars(owner), dict(vars(owner))) for owner in (module, *classes)]


def changes() -> Iterator[tuple[str, Any]]:
    for live, copy in _namespaces:
        if live != copy:
            differing = [name for name, value in live.items() if value is not copy.get(name)]
            for name in sorted([*differing, *(copy.keys() - live.keys())]):
                # Nothing reaches a new name, unless the base class has it or looks for it.
                if name in copy or name.startswith(("visit", "generic_visit")):
                    yield name, live.get(name)


def holds(value: Any) -> bool:
    return any(id(value) in map(id, copy.values()) for _, copy in reversed(_namespaces))
