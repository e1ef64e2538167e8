"""What other packages require of the DSL, and what it requires of them."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from . import installer
from .damage import Package, installed
from .installation import DSL, Installation, Problem
from .releases import RELEASES

# The DSL's wheels require no version of it, but pass `map_dataclass_to_tuple`, which it has from this release on.
TVM_FFI, OLDEST_TVM_FFI = "apache-tvm-ffi", "0.1.10"


def conflict(installation: Installation) -> Problem | None:
    """Names the packages that want another release, and the releases that would suit every package."""
    others = filter(None, map(installed, {name for name in _names_that_mention_the_dsl() if not name.startswith(DSL)}))
    demands = [(package, each) for package in others for each in _requirements_of(package, starting_with=DSL)]

    def refusals(release: str) -> list[str]:
        unmet = ((package, each) for package, each in demands if not each.specifier.contains(release, prereleases=True))
        return [f"{package.name} {package.version} requires {each.name}{each.specifier}" for package, each in unmet]

    if not installation.root or not installation.release[0].isdigit() or not (unmet := refusals(installation.release)):
        return None
    said = f"{'; '.join(sorted(unmet))}, but {installation.release} is installed."
    if suitable := [release for release in RELEASES if not refusals(release)]:
        command = installer.add(installation.requirement(f"=={suitable[-1]}"))
        return Problem(f"{said} Every package here accepts {', '.join(suitable)}. Run:", command)
    choosy = sorted({refusal for release in RELEASES for refusal in refusals(release)} - {*unmet})
    besides = f" ({'; '.join(choosy)})" if choosy else ""
    return Problem(f"{said} No supported release suits every package here{besides}. Upgrade or remove one of them.")


def _names_that_mention_the_dsl() -> Iterator[str]:
    for each in distributions():
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # Damaged metadata.
            if "cutlass" in (each.read_text("METADATA") or "").lower():  # Parsing them all would be slow.
                yield canonicalize_name(each.name)


def old_tvm_ffi() -> Problem | None:
    package = installed(TVM_FFI)
    if not package or Version(package.version).release >= Version(OLDEST_TVM_FFI).release:
        return None
    words = f"{TVM_FFI} {package.version} is too old for this CuTe DSL, which needs {OLDEST_TVM_FFI}"
    return Problem(f"{words} to compile with TVM-FFI. Run:", installer.add(f"{TVM_FFI}>={OLDEST_TVM_FFI}"))


def dependencies(wheels: Iterable[str]) -> dict[str, Package | None]:
    """All that NVIDIA's wheels need, directly or not. None for what is absent, or of a version that is refused."""
    needed: dict[str, Package | None] = {}
    unread = list(filter(None, map(installed, wheels)))
    for package in unread:
        for requirement in _requirements_of(package):
            name = canonicalize_name(requirement.name)
            found = installed(name)
            if not (found and requirement.specifier.contains(found.version, prereleases=True)):
                needed[name] = None
            elif name not in needed and not name.startswith(DSL):
                needed[name] = found
                unread.append(found)
    return needed


def _requirements_of(package: Package, starting_with: str = "") -> Iterator[Requirement]:
    """Those that hold on this machine with no extra. Nothing records which extras were asked for."""
    for line in package.metadata.requires or ():
        if canonicalize_name(line).startswith(starting_with) and not re.search(r"\bextra *==", line):
            with contextlib.suppress(InvalidRequirement):
                requirement = Requirement(line)
                if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                    yield requirement
