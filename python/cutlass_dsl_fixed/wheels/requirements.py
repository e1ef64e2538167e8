"""What other packages require of the DSL, and what it requires of them."""

import re
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement

from . import installer
from .distributions import Distribution, normal_name
from .installation import DSL, Installation
from .releases import RELEASES


def conflict(installation: Installation, packages: dict[str, Distribution]) -> str | None:
    """Names the packages that want another release, and the releases that would suit every package."""
    others = (package for package in packages.values() if not package.name.startswith(DSL))
    demands = [(package, each) for package in others for each in _requirements_of(package, starting_with=DSL)]

    def refusals(release: str) -> list[str]:
        unmet = ((package, each) for package, each in demands if not each.specifier.contains(release, prereleases=True))
        return [f"{package.name} {package.version} requires {each.name}{each.specifier}" for package, each in unmet]

    if not installation.root or not installation.release[0].isdigit() or not (unmet := refusals(installation.release)):
        return None
    said = f"{'; '.join(sorted(unmet))}, but {installation.release} is installed."
    if suitable := [release for release in RELEASES if not refusals(release)]:
        command = installer.add(installation.requirement(f"=={suitable[-1]}"))
        return f"{said} Every package here accepts {', '.join(suitable)}. Run: {command}"
    choosy = sorted({refusal for release in RELEASES for refusal in refusals(release)} - {*unmet})
    besides = f" ({'; '.join(choosy)})" if choosy else ""
    return f"{said} No supported release suits every package here{besides}. Upgrade or remove one of them."


def dependencies(packages: dict[str, Distribution]) -> dict[str, Distribution | None]:
    """All that NVIDIA's wheels need, directly or not. None for what is absent, or of a version that is refused."""
    needed: dict[str, Distribution | None] = {}
    unread = [package for package in packages.values() if package.name.startswith(DSL)]
    for package in unread:
        for requirement in _requirements_of(package):
            name = normal_name(requirement.name)
            found = packages.get(name)
            if not (found and requirement.specifier.contains(found.version, prereleases=True)):
                needed[name] = None
            elif name not in needed and not name.startswith(DSL):
                needed[name] = found
                unread.append(found)
    return needed


def _requirements_of(package: Distribution, starting_with: str = "") -> Iterator[Requirement]:
    """Those that hold on this machine with no extra. Nothing records which extras were asked for."""
    for line in package.requirements():
        if normal_name(line).startswith(starting_with) and not re.search(r"\bextra *==", line):
            try:
                requirement = Requirement(line)
            except InvalidRequirement:
                continue
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                yield requirement
