"""Lays the fixes over upstream's modules as they are imported."""

import importlib
import os
import sys
import threading
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, cast

from _cutlass_dsl_fixed_startup import installed_finder, is_installed, is_switched_off

from ._fixes.runtime.installation import Installation, InstallationError
from ._fixes.support.apply import Decorator
from ._fixes.support.messages import warn_once
from .plan import Plan
from .table import Fix, Target
from .wrapped import Wrapped

__all__ = ["current_plan", "decorator_of", "find_spec", "is_installed", "is_switched_off"]

_asking: set[tuple[int, str]] = set()
# The modules that came through our loader.
_seen: set[str] = set()


class _Overlay:
    """The fixes over one imported copy of the DSL."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.wrapped = Wrapped()
        self.wrappers: dict[str, list[tuple[Fix, Target, Decorator]]] = {}
        for fix, target in plan.to_wrap():
            self.wrappers.setdefault(target.module, []).append((fix, target, decorator_of(fix, target)))

    def drop_what_was_missed(self) -> None:
        """A fix goes off whole if another import hook, ahead of ours, has loaded one of its modules."""
        if missed := {name for name in self.wrappers.keys() - _seen if self.wrappers[name] and sys.modules.get(name)}:
            lost = self.plan.drop_those_in(missed)
            self.wrappers = {
                name: [each for each in wrappers if each[0].name not in lost]
                for name, wrappers in self.wrappers.items()
            }
            self.wrapped.remove(lost)
        for warning in self.plan.warnings:
            warn_once(warning)


# By the folder of the `cutlass` package. None where no plan could be made.
_overlays: dict[str, _Overlay | None] = {}


def current_plan() -> Plan | None:
    """The plan that `cutlass` was imported under, or would be. None where there is no DSL that can be read."""
    try:
        if not (package := _imported_package()):
            return Plan(Installation.find(), is_hooked=is_installed())
        if package not in _overlays and not is_installed():
            return Plan(Installation(package), is_hooked=False)
    except (InstallationError, OSError):
        return None
    overlay = _current_overlay()
    return overlay.plan if overlay else None


def find_spec(name: str, path: Any, target: Any) -> ModuleSpec | None:
    """The spec that the other finders give, with a loader that applies the module's fixes."""
    request = (threading.get_ident(), name)
    if request in _asking or (name != "cutlass" and not _wrappers_of(name)):
        return None
    _asking.add(request)  # The loop below meets us again, and so may another finder that delegates.
    try:
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
    finally:
        _asking.discard(request)
    if spec and hasattr(spec.loader, "exec_module") and spec.has_location:
        spec.loader = cast(Any, _FixingLoader(spec.loader))
    return spec


class _FixingLoader:
    """Stands in for the real loader until the module runs."""

    def __init__(self, loader: Any) -> None:
        self.real = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "real"), name)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.real,)

    def create_module(self, spec: ModuleSpec) -> Any:
        _seen.add(spec.name)  # Before another thread can find it in sys.modules.
        return self.real.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        spec = cast(ModuleSpec, module.__spec__)
        _seen.add(spec.name)
        module.__loader__ = spec.loader = self.real
        overlay = _current_overlay()
        if overlay is None:
            self.real.exec_module(module)
            return
        if spec.name == "cutlass":
            _pass_for_the_dsls_own()  # Again, if the program has taken the DSL out of sys.modules.
        execute = self.real.exec_module
        for _, target, decorator in overlay.wrappers.get(spec.name, []):
            if target.is_step:
                execute = decorator(execute)
        execute(module)
        for fix, target, decorator in overlay.wrappers.get(spec.name, []):
            if not target.is_step:
                overlay.wrapped.add(module, target.name, fix.name, decorator)

    def get_code(self, name: str) -> CodeType | None:
        """`python -m` runs this code and never calls exec_module, so send it through an import."""
        if any(target.is_script for _, target, _ in _wrappers_of(name)):
            return compile(f"from {name} import main; main()", name, "exec")
        code: CodeType | None = self.real.get_code(name)
        return code


def _wrappers_of(name: str) -> list[tuple[Fix, Target, Decorator]]:
    overlay = _current_overlay()
    return overlay.wrappers.get(name, []) if overlay else []


def _current_overlay() -> _Overlay | None:
    package, finder = _imported_package(), installed_finder()
    if package and package not in _overlays:
        _overlays[package] = None
        try:
            _overlays[package] = _Overlay(Plan(Installation(package), is_hooked=True))
        except Exception as error:  # Nothing is wrapped yet, so the DSL can still run as it does without us.
            warn_once(f"every fix is off, as they cannot be set up for {package}: {error!r}. Reinstall both packages.")
        _pass_for_the_dsls_own()
    if overlay := _overlays.get(package):
        overlay.drop_what_was_missed()
        if finder and overlay.wrappers:
            finder.go_first()
            finder.on_other_imports = overlay.drop_what_was_missed
    return overlay


def _imported_package() -> str:
    file = getattr(sys.modules.get("cutlass"), "__file__", None)
    return os.path.dirname(file) if isinstance(file, str) else ""


def decorator_of(fix: Fix, target: Target) -> Decorator:
    module = importlib.import_module(f"{'' if fix.is_feature else '._fixes'}.{fix.topic}.{fix.module}", __package__)
    return cast(Decorator, getattr(module, target.decorator))


def _pass_for_the_dsls_own() -> None:
    """The DSL takes the nearest frame from outside `cutlass.*` for the user's, in errors and in line information.

    So the modules that hold wrappers go by a name in there. It must import, since PyTorch's Dynamo imports it.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith((f"{__package__}._fixes.", f"{__package__}.cache.")) and not hasattr(module, "__path__"):
            module.__name__ = f"cutlass._fixes.{name}"
            sys.modules[module.__name__] = module
