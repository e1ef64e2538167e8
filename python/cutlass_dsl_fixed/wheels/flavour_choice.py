"""Choosing the CUDA flavour, 12 or 13, of the native compiler and its runtime."""

import re
from collections import namedtuple

from ..settings import CUDA
from .installation import Installation, InstallationError, Problem

Choice = namedtuple("Choice", "flavour compiler reason warnings")


def driver_version() -> int | None:
    """13010 for a CUDA 13.1 driver. It does not initialise CUDA, so the process may still fork."""
    import ctypes

    version = ctypes.c_int()
    try:
        status = ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except (OSError, AttributeError):
        return None
    return version.value if status == 0 else None


def choose(installation: Installation) -> Choice:
    compilers = installation.compilers()
    stale = _left_from_other_releases(installation, list(compilers))
    usable = sorted(compilers.keys() - stale.keys())

    if asked := _asked_for():
        if asked not in usable:
            missing = Problem(
                f"the cu{asked} build of the DSL is not installed. Run:", installation.install_command(asked)
            )
            cause = stale.get(asked, missing)
            raise InstallationError(f"{CUDA} asks for CUDA {asked}, but {cause.words}", cause.remedy)
        return Choice(asked, compilers[asked], f"{CUDA} asks for it", [])
    if not usable:
        missing = Problem(
            "no CUDA 12 or 13 build is installed for this Python. Run:", installation.reinstall_command(None)
        )
        *others, last = stale.values() or [missing]
        raise InstallationError(
            " ".join([f"CuTe DSL {installation.release}:", *map(str, others), last.words]), last.remedy
        )

    reason = "the newest usable CUDA 12 or 13 build; there is no driver"
    if driver := driver_version():
        supported = f"CUDA {driver // 1000}.{driver % 1000 // 10}"
        reason = f"the newest usable CUDA 12 or 13 build that a {supported} driver runs"
        if usable[0] > driver // 1000:
            repair = installation.reinstall_command(12) if usable[0] > 12 else ""
            raise InstallationError(
                f"the driver supports {supported}, and the oldest usable build of the DSL is cu{usable[0]}. Update the "
                f"driver, or set {CUDA}={usable[0]} to build for another machine.{repair and ' For CUDA 12, run:'}",
                repair,
            )
        usable = [flavour for flavour in usable if flavour <= driver // 1000]
    warnings = [Problem(f"using cu{usable[-1]}; {cause.words}", cause.remedy) for cause in stale.values()]
    return Choice(usable[-1], compilers[usable[-1]], reason, warnings)


def offer_of_cuda_13(installation: Installation, choice: Choice) -> str | None:
    """Where the driver would run it. The CUDA 12 flavour works there too, but has an older ptxas."""
    if choice.flavour != 12 or (driver_version() or 0) < 13000:
        return None
    words = "This driver also runs cu13, whose ptxas is newer. To use it,"
    if _asked_for() and 13 in installation.compilers():
        return f"{words} unset {CUDA}."
    return f"{words} {f'unset {CUDA} and ' if _asked_for() else ''}run: {installation.install_command(13)}"


def _asked_for() -> int | None:
    text = CUDA.get()
    if not text:
        return None
    found = re.fullmatch(r"(?:cu|cuda)?[ -]?(1[23])(?:\.[\dx]+)*", text.lower())
    if not found:
        raise InstallationError(f"{CUDA}={text!r} names no CUDA build of the DSL. Use 12 or 13, or unset it.")
    return int(found[1])


def _left_from_other_releases(installation: Installation, flavours: list[int]) -> dict[int, Problem]:
    wheels = installation.wheels()
    current = {installation.release, *wheels.get("nvidia-cutlass-dsl-libs-core", ())[-1:]}
    stale = {}
    for flavour in flavours:
        wheel = f"nvidia-cutlass-dsl-libs-cu{flavour}"
        if wheel in wheels and current.isdisjoint(wheels[wheel]):
            words = f"{wheel} is left from {wheels[wheel][-1]} and does not fit {installation.release}. Run:"
            stale[flavour] = Problem(words, installation.install_command(flavour))
    return stale
