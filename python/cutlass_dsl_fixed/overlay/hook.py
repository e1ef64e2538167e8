"""Lays the fixes over upstream's modules as they are imported."""

import contextlib
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, cast

from _cutlass_dsl_fixed_startup import installed_finder, is_installed

from ..util.messages import warn_once
from ..wheels.installation import Installation, InstallationError
from ..wheels.releases import is_known
from . import catalogue, wrapping
from .decorators import Kind, Target
from .plan import Plan

_asking: set[tuple[int, str]] = set()
# The modules that came through our loader.
_seen: set[str] = set()


class _Overlay:
    """The fixes over one imported copy of the DSL."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.targets: dict[str, list[Target]] = {}  # Those that are on, by module.
        self._wrappers: list[tuple[Target, Any]] = []
        self._follow_the_plan()
        self._guard_each_function()

    def _guard_each_function(self) -> None:
        release = self.plan.installation.release
        if is_known(release):
            return
        from .tripping import Guard

        meeting = defaultdict(list)
        for fix in self.plan.in_effect():
            for target in fix.targets_on(release):
                target.function.guard = Guard([fix.name], release, self._disable)
                meeting[target.place].append(fix.name)
        for target in self.plan.joining_wrappers:
            names = {name for each in target.function.targets for name in meeting[each.place]}
            target.function.guard = Guard(sorted(names), release, self._disable)

    def _disable(self, reasons: dict[str, str]) -> None:
        self.plan.drop_misfits(reasons)
        self._follow_the_plan()
        self._warn()

    def _follow_the_plan(self) -> None:
        release = self.plan.installation.release
        wanted = [target for fix in self.plan.in_effect() for target in fix.targets_on(release)]
        steps = [target for target in wanted if target.kind is Kind.STEP]
        places = {(target.module, target.name) for target in steps}
        for target in self.plan.joining_wrappers if wanted else ():
            if target.function.is_always_needed or (target.module, target.name) in places:
                wanted.append(target)
        for target in (target for fix in catalogue.fixes() for target in fix.targets if target.kind is Kind.STEP):
            target.function.is_on = any(each.function is target.function for each in steps)
        by_module = defaultdict(list)
        for target in wanted:
            if target.kind is not Kind.BRIEF_WRAPPER:
                by_module[target.module].append(target)
        self.targets = dict(by_module)
        for target, wrapper in self._wrappers:
            if target not in wanted:
                wrapping.switch_off(wrapper)

    @contextlib.contextmanager
    def fixing(self, module: ModuleType) -> Iterator[None]:
        """Round the module's own code."""
        if module.__name__ == "cutlass":
            # Again, if the program has taken the DSL out of sys.modules.
            sys.modules.update(catalogue.modules())
            vars(module)["_fixes"] = catalogue.package()
        with contextlib.ExitStack() as round_it:
            for target in self.targets.get(module.__name__, ()):
                if target.kind is Kind.ON_IMPORT:
                    manager = contextlib.contextmanager(target.function)(module)
                    guard = wrapping.guard_of(target.function)
                    round_it.enter_context(guard.around(manager, must_finish=False) if guard else manager)
            yield
            for target in self.targets.get(module.__name__, ()):  # A fix may have gone off meanwhile.
                if target.kind is Kind.WRAPPER and (guard := wrapping.guard_of(target.function)):
                    guard.run(self._wrap, module, target)
                elif target.kind is Kind.WRAPPER:
                    self._wrap(module, target)

    def _wrap(self, module: ModuleType, target: Target) -> None:
        if target not in self.targets.get(module.__name__, ()):  # Its fix has tripped over an earlier target.
            return

        def wrapper_for(original: Any) -> Any:
            self._wrappers.append((target, wrapper := wrapping.bound(target.function, original)))
            return wrapper

        wrapping.replace(module, target.name, wrapper_for)

    def drop_what_was_missed(self) -> None:
        """A fix goes off whole if another import hook, ahead of ours, has loaded one of its modules."""
        missed = {name for name in self.targets.keys() - _seen if sys.modules.get(name)}
        if missed and self.plan.drop_those_in(missed):
            self._follow_the_plan()
        self._warn()

    def _warn(self) -> None:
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
    if request in _asking or (name != "cutlass" and not _targets_in(name)):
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
        with overlay.fixing(module) if overlay else contextlib.nullcontext():
            self.real.exec_module(module)

    def get_code(self, name: str) -> CodeType | None:
        """`python -m` runs this code and never calls exec_module, so send it through an import."""
        if any(target.is_script for target in _targets_in(name)):
            return compile(f"from {name} import main; main()", name, "exec")
        code: CodeType | None = self.real.get_code(name)
        return code


def _targets_in(name: str) -> list[Target]:
    overlay = _current_overlay()
    return overlay.targets.get(name, []) if overlay else []


def _current_overlay() -> _Overlay | None:
    package, finder = _imported_package(), installed_finder()
    if package and package not in _overlays:
        _overlays[package] = None
        try:
            _overlays[package] = _Overlay(Plan(Installation(package), is_hooked=True))
        except Exception as error:  # Nothing is wrapped yet, so the DSL can still run as it does without us.
            warn_once(
                f"the fixes are disabled, as they cannot be set up for {package}: {error!r}. Reinstall both packages."
            )
    if overlay := _overlays.get(package):
        overlay.drop_what_was_missed()
        if finder and overlay.targets:
            finder.go_first()
            finder.on_other_imports = overlay.drop_what_was_missed
    return overlay


def _imported_package() -> str:
    file = getattr(sys.modules.get("cutlass"), "__file__", None)
    return os.path.dirname(file) if isinstance(file, str) else ""
