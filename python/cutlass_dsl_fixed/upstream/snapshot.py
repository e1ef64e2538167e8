"""A copy of what the DSL's modules, classes and tables hold when they are imported.

patches.py compares with it. Every `import cutlass` pays for the copy, so it must be quick.
"""

import contextlib
import enum
import functools
import re
import sys
import time
from collections.abc import Iterator, Mapping, Set
from itertools import compress
from types import ModuleType
from typing import Any, NamedTuple

IMPORT_TIME = time.time()  # This module is loaded just before the DSL.
# Modules that act after the passes, on the live result. PyIR always traces. Each dialect repeats its generated parts.
_NO_PART_IN_A_TRACE = re.compile(r"\.(export|jax|_fixes|cache_helpers|logger)\b|jit_executor|tvm_ffi|pyir|_gen$")
_TABLES = {dict, list, set}
# Python's own tables, which are large or change by themselves.
_NOT_COPIED = {"__builtins__", "__all__", "__path__", "__annotations__", "__dataclass_fields__"}
_NOT_COPIED |= {"_member_names_", "_member_map_", "_value2member_map_", "_hashable_values_", "_unhashable_values_"}


class Namespace(NamedTuple):
    """A module, a class, or an object that a module keeps."""

    module: str
    place: str  # As in "cutlass.cute.tensor:TensorSSA".
    is_a_class: bool
    live: Mapping[str, Any]
    copy: dict[str, Any]
    tables: dict[str, Any]  # Deep copies of the members that are dictionaries, lists or sets.


fresh: list[list[Namespace]] = []  # By module, the copies that patches.py has not taken over yet.
_found: set[str] = set()  # The DSL's modules.
_seen: set[str] = set()  # Those that were copied.
_looked_at = 0, ""  # How many of `sys.modules`, and the last.


@contextlib.contextmanager
def taken_after_the_import(package: ModuleType) -> Iterator[None]:
    """Packages that `import cutlass` imports wait for its end, since it goes on to change them."""
    if package.__name__ != "cutlass" and "cutlass" not in _seen:
        yield
        return
    earlier = _modules_not_copied() - {package.__name__}
    yield
    for name in _modules_not_copied() - earlier:
        fresh.append(copy_if_it_traces(name))


def _modules_not_copied() -> set[str]:
    """PyTorch alone brings thousands of modules, so only those that have come since the last time are looked at."""
    global _looked_at
    count, last = _looked_at
    names = [*sys.modules]  # At once, since another thread may import.
    _looked_at = len(names), names[-1]
    new = names[count:] if names[count - 1 : count] == [last] else names
    _found.update(name for name in [each for each in new if "cutlass" in each] if name[:8] in ("cutlass", "cutlass."))
    return not_copied_among(_found)


def not_copied_among(names: Set[str]) -> set[str]:
    """Those that are imported."""
    return {name for name in names - _seen if name in sys.modules}


def copy_if_it_traces(name: str) -> list[Namespace]:
    _seen.add(name)
    module = sys.modules[name]
    return copy_of(module, name) if isinstance(module, ModuleType) and not _NO_PART_IN_A_TRACE.search(name) else []


@functools.cache
def copy_of(module: ModuleType, name: str) -> list[Namespace]:
    """As it was at the first call."""
    found = []
    owners: list[tuple[str, Any]] = [(name, module)]
    for place, owner in owners:
        live = vars(owner)
        copy = live.copy()
        kinds = [*map(type, copy.values())]
        present = {*kinds}
        tables = {}
        if not _TABLES.isdisjoint(present):
            keys = compress(copy, map(_TABLES.__contains__, kinds))
            tables = {key: deep_copy(copy[key]) for key in keys if key not in _NOT_COPIED}
        found.append(Namespace(name, place, isinstance(owner, type), live, copy, tables))
        if ".dialects." in name:  # The classes of MLIR's dialects are thousands, and generated.
            break
        # Choosing by type first spares a look at each member.
        chosen = {kind for kind in present if issubclass(kind, type) or (owner is module and kind.__module__ == name)}
        if chosen:
            members = compress(copy.items(), map(chosen.__contains__, kinds))
            owners += [(f"{place}:{key}", value) for key, value in members if _is_part(value, key, name, owner)]
    return found


def _is_part(value: Any, key: str, module: str, owner: Any) -> bool:
    """A class where it is defined, or an object that the module keeps."""
    if issubclass(type(value), type):
        inside = f"{owner.__qualname__}." if isinstance(owner, type) else ""
        return (value.__module__, value.__qualname__) == (module, inside + key) and key != "CompileCallable"
    return not isinstance(value, enum.Enum) and hasattr(value, "__dict__")


def deep_copy(table: Any) -> Any:
    kind = type(table)
    if kind is dict:
        return {key: deep_copy(value) if type(value) in _TABLES else value for key, value in table.items()}
    return [*map(deep_copy, table)] if kind is list else set(table) if kind is set else table
