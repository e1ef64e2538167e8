"""What `doctor` finds. `cutlass` is imported only in a child, since it may be what is broken."""

import ctypes
import os
import platform
import re
import sys
from importlib.machinery import PathFinder
from typing import Any

from _cutlass_dsl_fixed_startup import is_installed

from .. import __version__, cache
from ..cache.status import status
from ..gpus.gpu_records import UnknownGpuError, read_named_files
from ..overlay.catalogue import fixes
from ..overlay.plan import Plan, State
from ..settings import ENABLED, LIBS
from ..wheels import installer, tvm_ffi_release
from ..wheels.damage import Wheels
from ..wheels.distributions import Distribution, installed
from ..wheels.flavour_choice import choose, driver_version
from ..wheels.installation import Installation, InstallationError, refuse_a_namesake
from ..wheels.releases import is_known
from ..wheels.resolver import Resolution
from .causes import cause_of, remedy_for_a_lost_hook
from .trial import OK, SKIPPED
from .trial_process import TrialProcess

Report = dict[str, Any]


def examine(*, check: bool) -> Report:
    with TrialProcess(check=check) as trial:
        report = _blank_report()
        _examine(report, trial, check)
    report["remedies"] = [*dict.fromkeys(filter(None, map(_command_in, report["problems"])))]
    return report


def _command_in(problem: str) -> str | None:
    """A problem that a command cures ends with it."""
    found = re.search(r".*\b[Rr]un: (.+)\Z", problem)
    return found[1] if found else None


def _blank_report() -> Report:
    driver = driver_version()
    return {
        "format": 1,
        "version": __version__,
        "python": f"{platform.python_version()} {platform.machine()} {sys.executable}",
        "release": None,
        "wheels": {},
        "driver": driver and f"{driver // 1000}.{driver % 1000 // 10}",
        "gpus": _gpus() if driver else [],
        "recorded_gpus": {},
        "flavour": None,
        "flavour_reason": None,
        "runtime": None,
        "libs": [],
        "settings": {
            name: value for name, value in sorted(os.environ.items()) if name.startswith(("CUTE_", "CUTLASS_"))
        },
        "fixes": dict.fromkeys((fix.name for fix in fixes()), State.OFF.value),
        "turned_off": {},
        "cache": None,
        "steps": {},
        "skipped": {},
        "problems": [],
    }


def _examine(report: Report, trial: TrialProcess, check: bool) -> None:
    installation, refusal = None, None
    try:
        installation = Installation.find()
        report["release"] = installation.release
        installation.require_a_supported_release()
        # A script or `python -c` looks in this folder first, though this command may not.
        if (here := PathFinder.find_spec("cutlass", [""])) and here.origin:
            refuse_a_namesake(here.origin)
    except InstallationError as error:
        refusal = str(error)
    wheels, packages = Wheels(installation), installed()
    report["wheels"] = {name: wheel.version for name, wheel in sorted(wheels.by_name.items())}
    damage = wheels.problem(by_digest=check)
    if refusal or not installation:
        report["problems"].append(damage or refusal)
        return
    _examine_runtime(report, installation)
    if damage:  # What else would install something is a consequence of it.
        report["problems"] = [damage, *(problem for problem in report["problems"] if not _command_in(problem))]
    else:
        _examine_requirements(report, installation, packages)
    outcomes = trial.outcomes()
    _examine_fixes(report, installation, packages, trial.disabled)
    _examine_recorded_gpus(report)
    _examine_cache(report, check)
    report["problems"] += trial.problems
    for step, outcome in outcomes.items():
        if outcome.startswith(SKIPPED):
            report["skipped"][step] = outcome.removeprefix(SKIPPED)
            continue
        report["steps"][step] = outcome
        if outcome != OK and not damage and not any(problem in outcome for problem in report["problems"]):
            cause = cause_of(step, outcome, wheels, packages)
            report["problems"].append(f"{step} failed: {outcome.rstrip('.')}. {cause}".rstrip())


def _gpus() -> list[str]:
    cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    try:
        if cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)):
            return []
    except AttributeError:
        return []
    gpus = []
    for device in range(count.value):
        name, major, minor = ctypes.create_string_buffer(256), ctypes.c_int(), ctypes.c_int()
        cuda.cuDeviceGetName(name, len(name), device)
        cuda.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
        gpus.append(f"{name.value.decode(errors='replace')} (sm_{major.value}{minor.value})")
    return gpus


def _examine_requirements(report: Report, installation: Installation, packages: dict[str, Distribution]) -> None:
    try:
        from ..wheels.requirements import conflict
    except ImportError as error:
        report["problems"].append(f"{error}, so requirements go unchecked. Run: {installer.reinstall(['packaging'])}")
        return
    report["problems"] += filter(None, [conflict(installation, packages), tvm_ffi_release.complaint()])


def _examine_runtime(report: Report, installation: Installation) -> None:
    flavour = None
    try:
        choice = choose(installation)
        flavour = choice.flavour
        report.update(flavour=f"cu{flavour}", flavour_reason=choice.reason)
        report["problems"] += choice.warnings
    except InstallationError as error:
        report["problems"].append(str(error))
    # With no flavour chosen the entries still get verdicts, as the newest one would give them.
    judged_for = flavour or max(installation.compilers(), default=None)
    resolution = Resolution(LIBS.get(), installation, judged_for)
    for entry in resolution.entries:
        use = "used as the runtime" if entry.is_runtime else "loaded"
        report["libs"].append({"path": entry.path, "verdict": f"skipped: {entry.refusal}" if entry.refusal else use})
    report["problems"] += resolution.warnings()
    try:
        report["runtime"] = flavour and resolution.required_runtime()
    except InstallationError as error:
        report["problems"].append(str(error))


def _examine_fixes(
    report: Report, installation: Installation, packages: dict[str, Distribution], disabled: dict[str, str]
) -> None:
    plan = Plan(installation, is_hooked=is_installed())
    if not is_known(installation.release):  # Only running a fix shows that it trips.
        plan.drop_misfits(disabled)
    report["fixes"] = {name: state.value for name, state in plan.states.items()}
    report["turned_off"] = plan.reasons
    report["problems"] += plan.warnings
    if not is_installed() and ENABLED.get():
        remedy = remedy_for_a_lost_hook(packages.get("cutlass-dsl-fixed"))
        report["problems"].append(f"the fixes are off, because cutlass_dsl_fixed.pth did not run. {remedy}")


def _examine_recorded_gpus(report: Report) -> None:
    try:
        report["recorded_gpus"] = {path: f"{each.name} ({each.arch})" for path, each in read_named_files().items()}
    except UnknownGpuError as error:
        report["problems"].append(str(error))


def _examine_cache(report: Report, check: bool) -> None:
    report["problems"] += cache.problems(check=check)
    if report["fixes"]["compile-cache"] == State.ON.value:
        found = status(check=check)
        report["cache"] = {**found._asdict(), "summary": found.summary()}
    if not cache.is_in_use():
        report["fixes"]["compile-cache"] = State.OFF.value
