"""What others have changed in the DSL's modules, classes and tables since those were imported."""

import _thread
import gc
import itertools
import re
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from ...upstream import ownership
from .. import dsl_snapshot
from ..dsl_snapshot import Namespace
from . import installed
from .values import ABSENT

OPTIONAL_PACKAGE = re.compile(r"cutlass\.experimental\.(\w+)")

# The DSL's own memos and the state of a trace, the adapters, which the key takes apart, and what Python adds.
_OWN_STATE = re.compile(
    r"_PYIR\w*|_\w*(cache|CACHE|_CLS|_emitted|_loaded)|_node_types|_instances|_staged_cf_depth|_VERIFY_TRACE_ENABLED"
    r"|_ENABLE_FRAME_FILTERING|_INCLUDE_LIB_FRAME|\w*_adapter_(registry|registries|module_roots)|_value2member_map_"
    r"|_DSL_PACKAGE_ROOTS?|__(annotations|annotations_cache|warningregistry|slotnames|builtins|path|all)__|_deferred_for_errors"
)
_LOCKS = (_thread.LockType, _thread.RLock)  # A forked child gets new ones.


class Change(NamedTuple):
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

    def look_again(self) -> None:
        self.values = gc.get_referents(*self.live)
        pairs = zip(self.namespaces, self.live, strict=True)
        self.differing = [each for each, live in pairs if not _is_equal(live, each.copy)]


class _Tables:
    """Of all namespaces, in lists that one loop reads with no Python."""

    def __init__(self) -> None:
        self.namespaces: list[Namespace] = []
        self.owners: list[dict[str, Any]] = []
        self.names: list[str] = []
        self.copies: list[Any] = []

    def add(self, namespace: Namespace, name: str) -> None:
        self.namespaces.append(namespace)
        self.owners.append(dictionary_behind(namespace.live))
        self.names.append(name)
        self.copies.append(namespace.tables[name])

    def changed(self) -> list[tuple[Namespace, str]]:
        now = [*map(dict.get, self.owners, self.names)]
        if _is_equal(now, self.copies):
            return []
        tables = zip(self.namespaces, self.names, now, self.copies, strict=True)
        return [(each, name) for each, name, table, copy in tables if not _is_equal(table, copy)]


_modules: list[_Module] = []
_tables = _Tables()


def dictionary_behind(members: Mapping[str, Any]) -> dict[str, Any]:
    """A class shows its own only through a proxy."""
    found: dict[str, Any] = members if type(members) is dict else gc.get_referents(members)[0]
    return found


def is_the_dsls(module: str) -> bool:
    """What another wheel adds to its package from another folder is not."""
    return ownership.of_module(module) is ownership.DSL


def take_in_the_snapshot() -> None:
    fresh, dsl_snapshot.namespaces[:] = [*dsl_snapshot.namespaces], []
    for _, namespaces in itertools.groupby(fresh, lambda each: each.module):
        _watch([*namespaces])


def _watch(namespaces: list[Namespace]) -> None:
    """Those of one module."""
    if not namespaces or not is_the_dsls(namespaces[0].module):
        return
    for each in namespaces:
        for name in [*each.tables]:
            if is_its_own_state(name):
                del each.tables[name]
            else:
                _tables.add(each, name)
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


def optional_package_of(place: str) -> str | None:
    """A patch to one of these counts only for a trace that reaches it, since it comes and goes with a lazy import."""
    return found[1] if (found := OPTIONAL_PACKAGE.match(place)) else None


def optional_packages() -> set[str]:
    return {package for each in namespaces() if (package := optional_package_of(each.module))}


def namespaces() -> list[Namespace]:
    """Those that `changes` has taken in."""
    return [each for module in _modules for each in module.namespaces]


def is_its_own_state(name: str) -> bool:
    return bool(_OWN_STATE.fullmatch(name))


def first_change_since(earlier: list[Change]) -> Change | None:
    def identities(found: list[Change]) -> dict[tuple[str, str, int], Change]:
        return {(each.place, each.name, id(each.value)): each for each in found}

    then, now = identities(earlier), identities(changes())
    return next((change for key, change in (then | now).items() if key not in then or key not in now), None)


def changes() -> list[Change]:
    take_in_the_snapshot()
    # These were imported alone, and may be patched already. A function of another package there counts as a patch.
    for name in dsl_snapshot.not_copied_among(installed.modules_of_the_dsl()):
        for each in (copied := dsl_snapshot.copy_module(name)):
            each.copy.update((name, ABSENT) for name, value in each.live.items() if _is_a_strangers(value))
        _watch(copied)
    members = _tables.changed()
    for module in _modules:
        if not _is_equal(gc.get_referents(*module.live), module.values):
            module.look_again()
        for each in module.differing:
            members += [(each, name) for name in _patched_in(each)]
    changed = {(each.place, name): each.live for each, name in members}
    return [Change(place, name, changed[place, name].get(name, ABSENT)) for place, name in sorted(changed)]


def _patched_in(namespace: Namespace) -> Iterator[str]:
    place, live, then = namespace.place, dictionary_behind(namespace.live), namespace.copy
    if _is_equal(live, then):
        return
    now = dict.fromkeys(then, ABSENT) | live
    for name, value in [(name, value) for name, value in now.items() if value is not then.get(name, ABSENT)]:
        is_a_submodule = value is sys.modules.get(f"{place}.{name}", live) and is_the_dsls(f"{place}.{name}")
        is_as_before = _is_the_same_property(value, then.get(name))
        if is_a_submodule or is_as_before or type(value) in _LOCKS or is_its_own_state(name):
            then[name] = value  # So that the quick comparison holds next time.
        elif (place, name) != ("cutlass.cute", "compile"):
            yield name
