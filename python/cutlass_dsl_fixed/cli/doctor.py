"""What `doctor` finds. `cutlass` is imported only in a child, since it may be what is broken."""

import ctypes
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from typing import Any

from _cutlass_dsl_fixed_startup import is_installed, is_switched_off

from .. import __version__, cache
from ..dsl.gpus.gpu_records import UnknownGpuError, read_named_files
from ..install.flavour import choose, driver_version
from ..install.installation import Installation, InstallationError, pip
from ..install.releases import RELEASES, known_as
from ..install.resolver import VARIABLE, Resolution
from ..overlay.catalogue import fixes
from ..overlay.plan import Plan, State

Report = dict[str, Any]
_TRIAL_TIMEOUT_SECONDS = 300


def examine(*, check: bool) -> Report:
    driver = driver_version()
    report: Report = {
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
        "steps": {},
        "problems": [],
    }
    try:
        installation = Installation.find()
    except InstallationError as error:
        report["problems"].append(str(error))
        return report
    _examine_wheels(report, installation)
    _examine_runtime(report, installation)
    _examine_fixes(report, installation)
    _examine_recorded_gpus(report)
    _examine_cache(report, check)
    _run_trial(report, installation, check)
    return report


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
        gpus.append(f"{name.value.decode()} (sm_{major.value}{minor.value})")
    return gpus


def _examine_wheels(report: Report, installation: Installation) -> None:
    wheels, release = installation.wheels(), installation.release
    report.update(release=release, wheels={name: ", ".join(versions) for name, versions in wheels.items()})
    if not known_as(release):
        report["problems"].append(
            f"CuTe DSL {release} is older than {RELEASES[0]}. Run: {pip()} install --upgrade nvidia-cutlass-dsl"
        )
    for name in ("nvidia-cutlass-dsl", "nvidia-cutlass-dsl-libs-base", "nvidia-cutlass-dsl-libs-core"):
        if release not in wheels.get(name, [release]):
            report["problems"].append(
                f"{name} is {wheels[name][-1]} and the DSL's files are {release}. "
                f"Run: {pip()} install --force-reinstall 'nvidia-cutlass-dsl=={release}'"
            )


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
    resolution = Resolution(os.environ.get(VARIABLE, ""), installation, judged_for)
    for entry in resolution.entries:
        use = "used as the runtime" if entry.is_runtime else "loaded"
        report["libs"].append({"path": entry.path, "verdict": f"skipped: {entry.refusal}" if entry.refusal else use})
    report["problems"] += resolution.warnings()
    try:
        report["runtime"] = flavour and resolution.required_runtime()
    except InstallationError as error:
        report["problems"].append(str(error))


def _examine_fixes(report: Report, installation: Installation) -> None:
    plan = Plan(installation, is_hooked=is_installed())
    report["fixes"] = {name: state.value for name, state in plan.states.items()}
    report["turned_off"] = plan.reasons
    report["problems"] += plan.warnings
    if not is_installed() and not is_switched_off():
        report["problems"].append(
            "the fixes are off, because cutlass_dsl_fixed.pth did not run. Reinstall this package into "
            "site-packages, or call cutlass_dsl_fixed.install() before importing cutlass."
        )


def _examine_recorded_gpus(report: Report) -> None:
    try:
        report["recorded_gpus"] = {path: f"{each.name} ({each.arch})" for path, each in read_named_files().items()}
    except UnknownGpuError as error:
        report["problems"].append(str(error))


def _examine_cache(report: Report, check: bool) -> None:
    report["problems"] += cache.problems(check=check)
    if not cache.is_in_use():
        report["fixes"]["compile-cache"] = State.OFF.value


def _run_trial(report: Report, installation: Installation, check: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", f"{__package__}.trial", folder, *(["--check"] if check else [])]
        try:
            child = subprocess.run(command, capture_output=True, timeout=_TRIAL_TIMEOUT_SECONDS)
            output, ending = child.stdout, f"the process ended with status {child.returncode}"
        except subprocess.TimeoutExpired as expired:
            output, ending = expired.stdout or b"", f"no answer in {_TRIAL_TIMEOUT_SECONDS} s"
    for line in re.findall(rb"^trial: (.*)", output, re.MULTILINE):
        event = json.loads(line)
        report["steps"][event["step"]] = event["outcome"] or ending
    for step, outcome in (report["steps"] or {"start": ending}).items():
        if outcome != "ok" and not any(problem in outcome for problem in report["problems"]):
            remedy = _remedy(step, outcome, installation)
            report["problems"].append(f"{step} failed: {outcome.rstrip('.')}. {remedy}".rstrip())


def _remedy(step: str, outcome: str, installation: Installation) -> str:
    if step == "link":
        return "Install a C compiler, or name one in CC."
    if is_switched_off():
        return "Unset CUTLASS_DSL_FIXED, which turns the fixes off."
    if "CUTE_DSL_ARCH=" in outcome:
        return ""  # That error already says what to do.
    extra = "[cu13]" if 13 in installation.compilers() else ""
    return f"Run: {pip()} install --force-reinstall 'nvidia-cutlass-dsl{extra}=={installation.release}'"
