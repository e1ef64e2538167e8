"""The fixes, as their own modules describe them.

A fix is a module or a package `cutlass._fixes.<topic>.<name>`. Fixes that share an analysis share a package, whose
`FIXES` names their modules. The first paragraph of a fix's docstring is its symptom on stock, and it may define:

    NEEDS                 the names of the fixes without which it must be off
    NEEDS_A_KNOWN_SERIES  true if it must be off in an x.y series that we have not tested, even where it fits
    CHANGES_RESULTS       true if stock gives a wrong result in silence
    IS_ESSENTIAL          true if users install the package for it, so that they must be told when it is lost
    UPSTREAM_REPORT       its number at NVIDIA/cutlass
    is_in_use             a function that tells whether the settings let it do anything
"""

import functools
import importlib
import os
import pkgutil
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType

from ..wheels.releases import RELEASES, known_as
from .decorators import Target

PACKAGE = "cutlass._fixes"
_OURS = os.path.dirname(os.path.dirname(__file__))
# In a wheel, a folder that no import can name, so that each module has one name. Then where it is in a checkout.
_PLACES = [os.path.join(_OURS, "cutlass.d"), os.path.join(os.path.dirname(_OURS), "CuTeDSL", "cutlass")]
_loading = threading.RLock()  # So that no thread gets a package that another is still running.


class Fix:
    def __init__(self, module: ModuleType) -> None:
        self.module = module
        _, _, self.topic, *_, name = module.__name__.split(".")
        self.name = name.replace("_", "-")
        self.targets = _targets_in(module)
        self.needs: tuple[str, ...] = getattr(module, "NEEDS", ())
        self.needs_a_known_series: bool = getattr(module, "NEEDS_A_KNOWN_SERIES", False)
        self.changes_results: bool = getattr(module, "CHANGES_RESULTS", False)
        self.is_essential: bool = self.changes_results or getattr(module, "IS_ESSENTIAL", False)
        self.upstream_report: int | None = getattr(module, "UPSTREAM_REPORT", None)

    @property
    def symptom(self) -> str:
        return " ".join((self.module.__doc__ or "").partition("\n\n")[0].split())

    @property
    def releases(self) -> tuple[str, ...]:
        return tuple(release for release in RELEASES if self.targets_on(release))

    def targets_on(self, release: str) -> list[Target]:
        known = known_as(release)
        return [target for target in self.targets if known in target.releases]

    def is_in_use(self) -> bool:
        return bool(getattr(self.module, "is_in_use", lambda: True)())


@functools.cache
def package() -> ModuleType:
    """With it in sys.modules, its modules import whether or not `cutlass` does."""
    return _load_package(PACKAGE, _PLACES)


def _load_package(name: str, places: Sequence[str]) -> ModuleType:
    """Not by an import: there, Python 3.14.7 imports `cutlass` when an `__init__.py` imports one of its own modules."""
    spec = PathFinder.find_spec(name, places)
    if not (spec and spec.loader):
        raise ImportError(f"the fixes are missing from {places[0]}. Reinstall cutlass-dsl-fixed.")
    with _loading:
        if name not in sys.modules:
            sys.modules[name] = module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


@functools.cache
def fixes() -> tuple[Fix, ...]:
    found = (each for topic in _modules_in(package(), are_packages=True) for each in _modules_in(topic))
    return tuple(Fix(module) for each in found for module in _fixes_in(each))


def _fixes_in(module: ModuleType) -> list[ModuleType]:
    return [importlib.import_module(f"{module.__name__}.{name}") for name in getattr(module, "FIXES", ())] or [module]


@functools.cache
def joining_wrappers() -> list[Target]:
    fixes()  # Imported by `from .topic import fix`, they would import `cutlass` too.
    return [target for module in _modules_in(package(), are_packages=False) for target in _targets_in(module)]


@functools.cache
def modules() -> dict[str, ModuleType]:
    """All that the fixes have imported of their own."""
    joining_wrappers()
    return {name: module for name, module in [*sys.modules.items()] if name.startswith(PACKAGE)}


def _modules_in(parent: ModuleType, *, are_packages: bool | None = None) -> list[ModuleType]:
    found = []
    for _, child, is_package in pkgutil.iter_modules(parent.__path__):
        if are_packages in (None, is_package):
            name = f"{parent.__name__}.{child}"
            found.append(_load_package(name, parent.__path__) if is_package else importlib.import_module(name))
            setattr(parent, child, found[-1])
    return found


def _targets_in(module: ModuleType) -> list[Target]:
    own = (each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__)
    return [target for each in own for target in getattr(each, "targets", ())]
