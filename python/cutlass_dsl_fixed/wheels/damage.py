"""How an install differs from what its wheels say, and the one command that repairs it."""

import os
import stat
import sys
from importlib.metadata import Distribution, distribution
from typing import NamedTuple

from ..util.file_digests import file_digest
from . import installer
from .installation import DSL, Installation, Problem, unlisted_packages_folder, wheels_in
from .recorded_files import RecordedFile, dist_info, read_record
from .releases import known_as

CORE, BASE = f"{DSL}-libs-core", f"{DSL}-libs-base"


class Package(NamedTuple):
    name: str
    version: str
    metadata: Distribution

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    def read(self, name: str) -> str:
        """A file of its metadata, or "" if that is lost."""
        try:
            return self.metadata.read_text(name) or ""
        except (OSError, ValueError):
            return ""


def installed(name: str) -> Package | None:
    """The one that an import finds. None also if its metadata is lost."""
    try:
        found = distribution(name)
        return Package(name, found.version, found) if "Version" in found.metadata else None
    except (ImportError, OSError, ValueError, LookupError, TypeError):  # Which one depends on Python's version.
        return None


class Damage(NamedTuple):
    wheel: Package
    files: dict[str, str]  # By path, what is wrong with it.

    def __str__(self) -> str:
        (path, fault), *others = self.files.items()
        more = f", and {len(others)} more of its files differ" if others else ""
        return f"{self.wheel.name} {self.wheel.version} is damaged: {path} {fault}{more}."


class Wheels:
    """NVIDIA's wheels in one folder. They can be read when `cutlass` cannot even be found."""

    def __init__(self, installation: Installation | None) -> None:
        self._is_on_the_path = installation is not None and not unlisted_packages_folder()
        folders = [os.path.dirname(installation.root or "")] if installation else sys.path
        site = next(filter(wheels_in, folders), "")
        found = [
            Package(name, version, Distribution.at(dist_info(site, name, version)))
            for name, versions in wheels_in(site).items()
            for version in versions
        ]
        # The wheel that users name says which release they want. `pip install --target` can leave several of one.
        stated = [each.version for name in (DSL, CORE, BASE) for each in found if each.name == name]
        if installation and any(each.pin == f"{DSL}=={installation.release}" for each in found):
            stated.insert(0, installation.release)
        self.release = next(filter(known_as, stated), None)
        self.by_name = {each.name: each for each in sorted(found, key=lambda each: each.version == self.release)}

    def problem(self, *, by_digest: bool) -> Problem | None:
        """None for whole wheels of one release, and where there is no wheel of a supported release."""
        if not self.release:
            return None
        strays = [each for each in self.by_name.values() if each.version != self.release]
        needed = [CORE, BASE] if self._is_on_the_path else [DSL, CORE, BASE]
        missing = [name for name in needed if name not in self.by_name]
        found = (self._damage_to(each, by_digest) for each in self.by_name.values() if each not in strays)
        damage = [each for each in found if each.files]
        faults = [f"{each.name} is left from {each.version} and does not fit {self.release}." for each in strays]
        faults += [f"{name} is not installed." for name in missing]
        commands = []
        if faults:
            names = dict.fromkeys([DSL, *missing, *(each.name for each in strays)])
            commands.append(installer.restore(*(f"{name}=={self.release}" for name in names)))
        if damage:
            commands.append(repair(damage))
        return Problem(" ".join([*faults, *map(str, damage), "Run:"]), " && ".join(commands)) if commands else None

    def _damage_to(self, wheel: Package, by_digest: bool) -> Damage:
        damage = damage_to(wheel, by_digest=by_digest)
        # The .pth file only puts the DSL on sys.path, which a program may see to in another way.
        spared = [path for path in damage.files if path.endswith(".pth") and self._is_on_the_path]
        return Damage(wheel, {path: fault for path, fault in damage.files.items() if path not in spared})


def damage_to(wheel: Package, *, by_digest: bool) -> Damage:
    """Of the files that Python uses. Installers rewrite scripts, and images often drop licences."""
    site = os.path.join(os.path.abspath(str(wheel.metadata.locate_file(""))), "")
    recorded = read_record(wheel.read("RECORD").splitlines(), site).items()
    used = ((path, file) for path, file in recorded if path.startswith(site) and ".dist-info/" not in path[len(site) :])
    return Damage(wheel, {path: fault for path, file in used if (fault := _fault_of(path, file, by_digest))})


def repair(damage: list[Damage]) -> str:
    return installer.reinstall(
        [each.wheel.pin for each in damage],
        is_shared=any(_has_other_names(path) for each in damage for path in each.files),
        has_records=all(each.wheel.read("RECORD") for each in damage),
    )


def _fault_of(path: str, recorded: RecordedFile, by_digest: bool) -> str | None:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return "is not a file"
        if status.st_size != recorded.size:
            return f"has {status.st_size} bytes and should have {recorded.size}"
        if by_digest and file_digest(path) != recorded.sha256:
            return "has other contents than the wheel's"
    except FileNotFoundError:
        is_compiled = path.endswith(".py") and os.path.isfile(f"{path}c")  # An install without sources.
        return None if is_compiled else "is missing"
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return None


def _has_other_names(path: str) -> bool:
    return os.path.islink(path) or (os.path.isfile(path) and os.stat(path).st_nlink > 1)
