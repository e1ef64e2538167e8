"""Has another library patched the DSL? What differs from the copies that snapshot.py took at the import."""

import _thread
import functools
import gc
import re
import sys
from collections.abc import Iterator, Mapping, Set
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from . import ownership, snapshot
from .snapshot import Namespace

# The DSL's own memos and the state of a trace, the adapters, which the key takes apart, and what Python adds.
_OWN_STATE = re.compile(
    r"_PYIR\w*|_\w*(cache|CACHE|_CLS|_emitted|_loaded)|_node_types|_instances|_staged_cf_depth|_VERIFY_TRACE_ENABLED"
    r"|_ENABLE_FRAME_FILTERING|_INCLUDE_LIB_FRAME|\w*_adapter_(registry|registries|module_roots)|_value2member_map_"
    r"|_DSL_PACKAGE_ROOTS?|__(annotations|annotations_cache|warningregistry|slotnames|builtins|path|all)__|_deferred_for_errors"
)
_LOCKS = (_thread.LockType, _thread.RLock)  # A forked child gets new ones.


class Absent:
    """Stands for a name that has no value."""


ABSENT: Any = Absent


class Patch(NamedTuple):
    place: str
    name: str
    value: Any


class _Module:
    """Its namespaces. To list their values and compare the lists takes half as long as to compare dictionaries."""

    def __init__(self, namespaces: list[Namespace]) -> None:
        self.namespaces = namespaces
        self.live = [dictionary_behind(each.live) for each in namespaces]
        self.values = gc.get_referents(*[each.copy for each in namespaces])  # At the last look.
        self.differing: list[Namespace] = []  # From their copies, at that look.

    def patches(self) -> list[Patch]:
        values = gc.get_referents(*self.live)
        if not _is_equal(values, self.values):
            pairs = zip(self.namespaces, self.live, strict=True)
            self.differing = [each for each, live in pairs if not _is_equal(live, each.copy)]
            self.values = values
        patched = ((each, name) for each in self.differing for name in _patched_in(each))
        return [Patch(each.place, name, each.live.get(name, ABSENT)) for each, name in patched]


_modules: list[_Module] = []
_tables: list[tuple[Namespace, str]] = []  # Their dictionaries, lists and sets, by name.


def dictionary_behind(members: Mapping[str, Any]) -> dict[str, Any]:
    """A class shows its own only through a proxy."""
    found: dict[str, Any] = members if type(members) is dict else gc.get_referents(members)[0]
    return found


def patches_in(module: ModuleType) -> list[Patch]:
    """Of one module that has a snapshot. Its tables do not count."""
    return _alone(module).patches()


@functools.cache
def _alone(module: ModuleType) -> _Module:
    return _Module(snapshot.copy_of(module, module.__name__))


def take_in_the_snapshot() -> None:
    while snapshot.fresh:
        _watch(snapshot.fresh.pop(0))


def _watch(namespaces: list[Namespace]) -> None:
    """Those of one module."""
    if not namespaces or not ownership.is_the_dsls_module(namespaces[0].module):
        return
    for each in namespaces:
        for name in [*filter(is_its_own_state, each.tables)]:
            del each.tables[name]
        _tables.extend((each, name) for name in each.tables)
    _modules.append(_Module(namespaces))


def _is_a_strangers(value: Any) -> bool:
    function = value.__func__ if type(value) in (staticmethod, classmethod) else value
    return (
        type(function) is FunctionType and ownership.of_code(function.__code__, function.__globals__) is ownership.USER
    )


def _is_equal(now: Any, then: Any) -> bool:
    try:
        return bool(now == then)
    except Exception:  # Of a new value, whose == may do anything.
        return False


def _is_the_same_property(now: Any, then: Any) -> bool:
    """To wrap a property for a while and then unwrap it leaves a new object with the old functions."""
    are_properties = type(now) is property and type(then) is property
    return are_properties and (now.fget, now.fset, now.fdel) == (then.fget, then.fset, then.fdel)


def _stands_in_for(now: Any, then: Any) -> bool:
    """For the time of a `compile_only` block, which changes no trace."""
    return type(now) is FunctionType and vars(now).get("stands_in_for") is then and _is_ours(now)


def _is_ours(function: FunctionType) -> bool:
    """A library's wrapper may have copied the attributes of one."""
    return ownership.is_ours(function.__code__.co_filename)


def namespaces() -> list[Namespace]:
    """Those that `all_patches` has taken in."""
    return [each for module in _modules for each in module.namespaces]


def is_its_own_state(name: str) -> bool:
    return bool(_OWN_STATE.fullmatch(name))


def all_patches(modules: Set[str]) -> list[Patch]:
    """Those that a trace could meet. modules: the names of all that the DSL has a file for."""
    take_in_the_snapshot()
    # These were imported alone, and may be patched already. A function of another package there counts as a patch.
    for name in snapshot.not_copied_among(modules):
        for each in (copied := snapshot.copy_if_it_traces(name)):
            each.copy.update((name, ABSENT) for name, value in each.live.items() if _is_a_strangers(value))
        _watch(copied)
    tables = [(each, name) for each, name in _tables if not _is_equal(each.live.get(name), each.tables[name])]
    found = [Patch(each.place, name, each.live.get(name, ABSENT)) for each, name in tables]
    found += [patch for module in _modules for patch in module.patches()]
    by_name = {patch[:2]: patch for patch in found}
    return [by_name[key] for key in sorted(by_name)]


def _patched_in(namespace: Namespace) -> Iterator[str]:
    place, live, then = namespace.place, dictionary_behind(namespace.live), namespace.copy
    if _is_equal(live, then):
        return
    now = dict.fromkeys(then, ABSENT) | live
    for name, value in [(name, value) for name, value in now.items() if value is not then.get(name, ABSENT)]:
        inner = f"{place}.{name}"
        is_a_submodule = value is sys.modules.get(inner, live) and ownership.is_the_dsls_module(inner)
        is_as_before = _is_the_same_property(value, then.get(name))
        if is_a_submodule or is_as_before or type(value) in _LOCKS or is_its_own_state(name):
            then[name] = value  # So that the quick comparison holds next time.
        elif (place, name) != ("cutlass.cute", "compile") and not _stands_in_for(value, then.get(name, ABSENT)):
            yield name
