"""Whether a fix fits a release that we do not know: what it wraps and imports must still be there.

Nothing of upstream's is imported, so `doctor` can ask too.
"""

import functools
import inspect
import os
import re
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from types import CodeType
from typing import Any

from . import catalogue
from .catalogue import Fix
from .decorators import Kind, Target

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_FROM_IMPORT = re.compile(r"^ *from (\.\S*|cutlass\S*) import (\([^)]*|[^#\n]*)", re.MULTILINE)
_DIALECTS = "cutlass._mlir.dialects."
# The lower layers import nothing of upstream's, and the cache survives its own errors.
_HELPERS = (f"{catalogue.PACKAGE}.", *(f"cutlass_dsl_fixed.{name}" for name in ("cabi", "ir", "signature", "upstream")))


class Release:
    """The code of one copy of the DSL. Each question's answer says why something does not fit, or is None."""

    def __init__(self, package: str) -> None:
        """package: the directory of its `cutlass`."""
        self._code_of = functools.cache(functools.partial(_code_in, os.path.dirname(package)))

    def misfit_of_a_fix(self, fix: Fix, release: str) -> str | None:
        targets = fix.targets_on(release)
        unused = {each.function.__name__ for each in fix.targets} - {each.function.__name__ for each in targets}
        missing = (f"{module}:{name} is gone" for module, name in _imports(fix, unused) if not self._has(module, name))
        wrappers = (each for each in targets if each.kind in (Kind.WRAPPER, Kind.BRIEF_WRAPPER))
        modules = {each.module for each in targets if each.kind is Kind.ON_IMPORT}
        if modules and not any(map(self._code_of, modules)):  # A fix that acts on several imports can spare some.
            return f"{min(modules)} is gone"
        return next(filter(None, map(self.misfit_of_a_wrapper, wrappers)), None) or next(missing, None)

    def misfit_of_a_wrapper(self, target: Target) -> str | None:
        found = [code] if (code := self._code_of(target.module)) else []
        for name in target.name.removesuffix(".setter").split("."):
            found = [each for outer in found for each in _inner(outer) if each.co_name == name]
        if not found and target.module.startswith(_DIALECTS) and code and target.name in self._generated(target.module):
            return None
        if not found:
            return f"{target.place} is gone"
        # A property and an overloaded function have several definitions.
        if not any(_takes_the_calls_of(target.function.__code__, each) for each in found):
            return f"{target.place} has other parameters"
        return None

    def _generated(self, dialect: str) -> tuple[str, ...]:
        """The names that a dialect's module takes from its generated part."""
        code = self._code_of(f"{_DIALECTS}_{dialect.removeprefix(_DIALECTS)}_ops_gen")
        return code.co_names if code else ()

    def _has(self, module: str, name: str) -> bool:
        if "._mlir." in f"{module}.":  # Its names come from native code.
            return True
        code = self._code_of(module)
        return bool((code and (name in code.co_names or ("*",) in code.co_consts)) or self._code_of(f"{module}.{name}"))


def _inner(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _spec_in(root: str, module: str, skipped: int = 0) -> Any:
    """skipped: how many parts of the module's name are in `root` already."""
    spec = PathFinder.find_spec(module, [os.path.join(root, *module.split(".")[skipped:-1])])
    return spec if spec and spec.origin else None


def _code_in(root: str, module: str) -> CodeType | None:
    return spec.loader.get_code(module) if (spec := _spec_in(root, module)) else None


def _takes_the_calls_of(ours: CodeType, theirs: CodeType) -> bool:
    count = theirs.co_argcount
    if count < ours.co_argcount and not theirs.co_flags & inspect.CO_VARARGS:
        return False
    if ours.co_flags & inspect.CO_VARKEYWORDS:
        return True
    by_position = count if ours.co_flags & inspect.CO_VARARGS else min(count, ours.co_argcount)
    by_name = theirs.co_varnames[by_position : count + theirs.co_kwonlyargcount]
    return set(by_name) <= set(ours.co_varnames[: ours.co_argcount + ours.co_kwonlyargcount])


def _imports(fix: Fix, unused: set[str]) -> Iterator[tuple[str, str]]:
    """The names that a fix and its helpers import from upstream. unused: its functions for other releases."""
    unread, seen = [fix.module.__name__], {fix.module.__name__}
    for home in unread:
        for function, module, name in _imports_of_a_module(home):
            if function in unused:
                continue
            if module.startswith(_HELPERS):
                unread += (new := {module, f"{module}.{name}"} - seen)
                seen |= new
            elif module.partition(".")[0] == "cutlass":
                yield module, name


@functools.cache
def _imports_of_a_module(name: str) -> list[tuple[str, str, str]]:
    """Of a module of ours: the top-level function that each stands in, its module and its name."""
    is_a_fixs = name.startswith(catalogue.PACKAGE)
    spec = _spec_in(catalogue.package().__path__[0], name, 2) if is_a_fixs else _spec_in(_OURS, name)
    # From the text, since `ast` and `dis` would each take longer than all the rest of the check.
    parts = re.split(r"\n(?=def |class )", spec.loader.get_source(name) or "") if spec else []
    return [
        (part.removeprefix("def ").partition("(")[0], resolve_name(module, spec.parent), imported)
        for part in parts
        for module, names in _FROM_IMPORT.findall(part)
        for imported in re.findall(r"(\w+)(?: as \w+)?", names)
    ]
