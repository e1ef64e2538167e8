"""What a fix relies on in upstream, as keys of digests.py, worked out from the names in our own code."""

import dis
import functools
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from .catalogue import Fix, joining_wrappers
from .decorators import Kind, Target

_OURS = Path(__file__).parent.parent
# The lowest layers never touch upstream's objects.
_HELPER = re.compile(r"cutlass_dsl_fixed\.(?!overlay|install|util)")
_OF_BUILT_IN_TYPES = {name for kind in (dict, list, set, str) for name in dir(kind)}


class Uses(NamedTuple):
    keys: set[str]
    helpers: set[str]  # Modules of ours.


def keys_of_a_fix(fix: Fix, release: str) -> set[str]:
    """Its targets and names, with those of its helpers and of the joining wrappers that call it or set things up."""
    targets = fix.targets_on(release)
    places = {_place(target) for target in targets}
    code = _code_of(fix.module.__spec__)
    own = _uses(code, fix.module.__package__)
    # A fix may also replace a function for a while, by a place that stands in a string.
    named = {text for text in _strings(code) if re.fullmatch(r"cutlass[\w.]*:[\w.]+", text)}
    named -= {_place(target) for target in fix.targets}
    joining = [_uses_of_a_wrapper(target) for target in joining_wrappers() if _place(target) in places]
    keys, helpers = _with_helpers([own, *joining])
    for target in joining_wrappers():
        if target.function.is_always_needed and helpers & _uses_of_a_wrapper(target).helpers:
            keys |= keys_of_a_wrapper(target)
    return keys | places | named


@functools.cache
def keys_of_a_wrapper(target: Target) -> set[str]:
    return _with_helpers([_uses_of_a_wrapper(target)]).keys


def _place(target: Target) -> str:
    if target.kind is Kind.ON_IMPORT:
        return ":".join(target.module.rsplit(".", 1))
    return f"{target.module}:{target.name.removesuffix('.setter')}"


def _with_helpers(several: Iterable[Uses]) -> Uses:
    total, unread = Uses(set(), set()), list(several)
    while unread:
        keys, helpers = unread.pop()
        unread += map(_uses_of_a_helper, helpers - total.helpers)
        total.keys.update(keys)
        total.helpers.update(helpers)
    return total


@functools.cache
def _uses_of_a_wrapper(target: Target) -> Uses:
    """Not of its whole module, which imports every fix that has a step there."""
    function = target.function
    keys, helpers = _uses(function.__code__, sys.modules[function.__module__].__package__)
    for value in (function.__globals__.get(name) for code in _nested(function.__code__) for name in code.co_names):
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
        helpers.update(filter(_HELPER.match, [home]))
    return Uses({_place(target), *keys}, helpers)


@functools.cache
def _uses_of_a_helper(name: str) -> Uses:
    """Without importing it, since it may import the DSL. Nothing, for a name that is no module."""
    spec = PathFinder.find_spec(name, [str(_OURS.joinpath(*name.split(".")[1:-1]))])
    return _uses(_code_of(spec), spec.parent) if spec else Uses(set(), set())


def _uses(outer: CodeType, package: str | None) -> Uses:
    keys, modules, imported = set(), set(), set[str]()
    for code in _nested(outer):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            if step.opname.endswith("_ATTR") or step.opname == "LOAD_METHOD":
                keys.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                level, names = steps[index - 2].argval, steps[index - 1].argval or ()
                module = resolve_name("." * level + step.argval, package)
                imported.update(names)
                modules.update([module, *(f"{module}.{name}" for name in names)])
                if module.partition(".")[0] == "cutlass":
                    keys.update(key for name in names for key in (name, f"{module}:{name}"))
    for text in set(_strings(outer)) - imported:  # As given to getattr or looked up in sys.modules.
        if re.fullmatch(r"[a-zA-Z_]\w*|cutlass(\.\w+)+", text):
            keys.add(":".join(text.rsplit(".", 1)))
    return Uses(keys - _OF_BUILT_IN_TYPES, set(filter(_HELPER.match, modules)))


def _code_of(spec: Any) -> CodeType:
    code: CodeType = spec.loader.get_code(spec.name)
    return code


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _strings(outer: CodeType) -> Iterator[str]:
    for constant in (constant for code in _nested(outer) for constant in code.co_consts):
        items = constant if isinstance(constant, tuple | frozenset) else [constant]
        yield from (item for item in items if isinstance(item, str))
