"""The fixes, as their own modules describe them.

A fix is a module `cutlass._fixes.<topic>.<name>`. The first paragraph of its docstring is its symptom on stock, and
it may define:

    NEEDS            the names of the fixes without which it must be off
    CHANGES_RESULTS  true if stock gives a wrong result in silence
    IS_ESSENTIAL     true if users install the package for it, so that they must be told when it is lost
    UPSTREAM_REPORT  its number at NVIDIA/cutlass
    is_in_use        a function that tells whether the settings let it do anything
"""

import functools
import importlib
import os
import pkgutil
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType

from ..install.releases import RELEASES, known_as
from .decorators import Target

PACKAGE = "cutlass._fixes"
_OURS = os.path.dirname(os.path.dirname(__file__))
# In a wheel, a folder that no import can name, so that each module has one name. Then where it is in a checkout.
_PLACES = [os.path.join(_OURS, "cutlass.d"), os.path.join(os.path.dirname(_OURS), "CuTeDSL", "cutlass")]


class Fix:
    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.topic, name = module.__name__.split(".")[-2:]
        self.name = name.replace("_", "-")
        self.targets = _targets_in(module)
        self.needs: tuple[str, ...] = getattr(module, "NEEDS", ())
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
    spec = PathFinder.find_spec(PACKAGE, _PLACES)
    if not (spec and spec.loader):
        raise ImportError(f"the fixes are missing from {_PLACES[0]}. Reinstall cutlass-dsl-fixed.")
    sys.modules[PACKAGE] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def fixes() -> tuple[Fix, ...]:
    return tuple(Fix(module) for topic in _modules_in(package(), are_packages=True) for module in _modules_in(topic))


@functools.cache
def joining_wrappers() -> list[Target]:
    fixes()  # Imported by `from .topic import fix`, they would import `cutlass` too.
    return [target for module in _modules_in(package()) for target in _targets_in(module)]


def modules() -> list[ModuleType]:
    topics = _modules_in(package(), are_packages=True)
    return [package(), *topics, *(fix.module for fix in fixes()), *_modules_in(package())]


@functools.cache
def _modules_in(parent: ModuleType, *, are_packages: bool = False) -> list[ModuleType]:
    found = pkgutil.iter_modules(parent.__path__, f"{parent.__name__}.")
    return [importlib.import_module(each.name) for each in found if each.ispkg is are_packages]


def _targets_in(module: ModuleType) -> list[Target]:
    own = (each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__)
    return [target for each in own for target in getattr(each, "targets", ())]
