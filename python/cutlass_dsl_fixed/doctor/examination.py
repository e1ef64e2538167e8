"""What `doctor` finds. `cutlass` is imported only in a child, since it may be what is broken."""

import ctypes
import os
import platform
import sys
from importlib.machinery import PathFinder

from _cutlass_dsl_fixed_startup import is_installed

from .. import __version__
from ..cache.status import Status, status
from ..gpus.gpu_records import UnknownGpuError, read_named_files
from ..overlay.catalogue import fixes
from ..overlay.plan import Plan, State
from ..settings import CACHE_REMOTE, ENABLED, LIBS, OFF
from ..util.urls import is_a_url, without_secrets
from ..wheels import installer
from ..wheels.damage import Wheels
from ..wheels.flavour_choice import choose, driver_version, offer_of_cuda_13
from ..wheels.installation import Installation, InstallationError, Problem, refuse_a_namesake, unlisted_packages_folder
from ..wheels.releases import is_known
from ..wheels.resolver import Resolution
from .causes import cause_of, lost_hook, unlisted_dsl
from .stale_layers import problems_of_layers
from .trial import OK, SKIPPED
from .trial_process import TrialProcess

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # In CUdevice_attribute.


class Report:
    """Its attributes are the keys of `doctor --json`."""

    def __init__(self) -> None:
        driver = driver_version()
        self.format = 1
        self.version = __version__
        self.python = f"{platform.python_version()} {platform.machine()} {sys.executable}"
        self.release: str | None = None
        self.wheels: dict[str, str] = {}
        self.driver = driver and f"{driver // 1000}.{driver % 1000 // 10}"
        self.gpus = _gpus() if driver else []
        self.recorded_gpus: dict[str, str] = {}
        self.flavour: str | None = None
        self.flavour_reason: str | None = None
        self.flavour_note: str | None = None
        self.runtime: str | None = None
        self.libs: list[dict[str, str]] = []
        self.settings = {name: _shown(name) for name in sorted(os.environ) if name.startswith(("CUTE_", "CUTLASS_"))}
        self.fixes = dict.fromkeys((fix.name for fix in fixes()), State.OFF.value)
        self.turned_off: dict[str, str] = {}
        self.cache: Status | None = None
        self.steps: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self.problems: list[Problem] = []

    def for_json(self) -> dict[str, object]:
        return vars(self) | {
            "cache": self.cache and {**self.cache._asdict(), "summary": self.cache.summary()},
            "problems": [*map(str, self.problems)],
            "remedies": [*dict.fromkeys(problem.remedy for problem in self.problems if problem.remedy)],
        }


def _shown(variable: str) -> str:
    text = os.environ[variable]
    return without_secrets(text) if is_a_url(text) or (text and variable == CACHE_REMOTE.name) else text


def examine(*, check: bool) -> Report:
    with TrialProcess(check=check) as trial:
        report = Report()
        _examine(report, trial, check)
    return report


def _examine(report: Report, trial: TrialProcess, check: bool) -> None:
    installation, refusal = None, None
    try:
        installation = Installation.find()
        report.release = installation.release
        installation.require_a_supported_release()
        # A script or `python -c` looks in this folder first, though this command may not.
        if (here := PathFinder.find_spec("cutlass", [""])) and here.origin:
            refuse_a_namesake(here.origin)
    except InstallationError as error:
        refusal = error.problem
    wheels = Wheels(installation)
    report.wheels = {name: wheel.version for name, wheel in sorted(wheels.by_name.items())}
    damage = wheels.problem(by_digest=check)
    if refusal or not installation:
        report.problems += filter(None, [damage or refusal])
        return
    _examine_runtime(report, installation)
    if damage:  # What else would install something is a consequence of it.
        report.problems = [damage, *(problem for problem in report.problems if not problem.remedy)]
    else:
        _examine_requirements(report, installation)
    outcomes = trial.outcomes()
    _examine_fixes(report, installation, trial.disabled)
    _examine_recorded_gpus(report)
    _examine_cache(report, installation, check)
    report.problems += map(Problem, trial.problems)
    for step, outcome in outcomes.items():
        if outcome.startswith(SKIPPED):
            report.skipped[step] = outcome.removeprefix(SKIPPED)
            continue
        report.steps[step] = outcome
        if outcome != OK and not damage and not any(str(problem) in outcome for problem in report.problems):
            cause = cause_of(step, outcome, wheels)
            report.problems.append(
                Problem(f"{step} failed: {outcome.rstrip('.')}. {cause.words}".rstrip(), cause.remedy)
            )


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
        cuda.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
        cuda.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        gpus.append(f"{name.value.decode(errors='replace')} (sm_{major.value}{minor.value})")
    return gpus


def _examine_requirements(report: Report, installation: Installation) -> None:
    try:
        from ..wheels import requirements
    except ImportError as error:
        remedy = installer.reinstall(["packaging"])
        report.problems.append(Problem(f"{error}, so requirements go unchecked. Run:", remedy))
        return
    report.problems += filter(None, [requirements.conflict(installation), requirements.old_tvm_ffi()])


def _examine_runtime(report: Report, installation: Installation) -> None:
    flavour = None
    try:
        choice = choose(installation)
        flavour = choice.flavour
        report.flavour, report.flavour_reason = f"cu{flavour}", choice.reason
        report.flavour_note = offer_of_cuda_13(installation, choice)
        report.problems += choice.warnings
    except InstallationError as error:
        report.problems.append(error.problem)
    # With no flavour chosen the entries still get verdicts, as the newest one would give them.
    judged_for = flavour or max(installation.compilers(), default=None)
    resolution = Resolution(LIBS.get(), installation, judged_for)
    for entry in resolution.entries:
        use = "used as the runtime" if entry.is_runtime else "loaded"
        report.libs.append({"path": entry.path, "verdict": f"skipped: {entry.refusal}" if entry.refusal else use})
    report.problems += map(Problem, resolution.warnings())
    try:
        report.runtime = resolution.required_runtime() if flavour else None
    except InstallationError as error:
        report.problems.append(error.problem)


def _examine_fixes(report: Report, installation: Installation, disabled: dict[str, str]) -> None:
    unlisted = unlisted_packages_folder()
    plan = Plan(installation, is_hooked=is_installed() and not unlisted)
    if not is_known(installation.release):  # Only running a fix shows that it trips.
        plan.drop_misfits(disabled)
    report.fixes = {name: state.value for name, state in plan.states.items()}
    report.turned_off = plan.reasons
    report.problems += map(Problem, plan.warnings)
    if unlisted:
        # Unless its .pth file is lost, which the remedy for a damaged wheel restores.
        report.problems += [] if any(each.remedy for each in report.problems) else [unlisted_dsl(unlisted)]
    elif not is_installed() and ENABLED.get():
        report.problems.append(lost_hook())


def _examine_recorded_gpus(report: Report) -> None:
    try:
        report.recorded_gpus = {path: f"{each.name} ({each.arch})" for path, each in read_named_files().items()}
    except UnknownGpuError as error:
        report.problems.append(Problem(str(error)))


def _examine_cache(report: Report, installation: Installation, check: bool) -> None:
    found = status(check=check)
    report.problems += map(Problem, () if found.is_default else found.problems)  # Nobody asked for a default cache.
    if found.level != OFF and report.flavour:
        flavour = int(report.flavour.removeprefix("cu"))
        report.problems += map(Problem, problems_of_layers(installation, flavour, report.gpus))
    report.cache = found if report.fixes["compile-cache"] == State.ON.value else None
    report.fixes |= {fix.name: State.OFF.value for fix in fixes() if not fix.is_in_use()}
