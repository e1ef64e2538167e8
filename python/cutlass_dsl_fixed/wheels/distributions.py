"""The packages on `sys.path`, from their .dist-info folders. importlib.metadata parses each whole, which is slow."""

import os
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple


class Distribution(NamedTuple):
    name: str  # In PyPI's normal form.
    version: str
    folder: str

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    def read(self, name: str) -> str:
        """A file of its metadata, or "" if that is lost."""
        try:
            with open(os.path.join(self.folder, name), encoding="utf-8", errors="replace") as file:
                return file.read()
        except OSError:
            return ""

    def requirements(self) -> list[str]:
        return re.findall(r"^Requires-Dist: *(.+)", self.read("METADATA"), re.MULTILINE)


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions_in(folders: Iterable[str]) -> list[Distribution]:
    found = []
    for folder in folders:
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            continue
        for entry in (name for name in names if name.endswith(".dist-info")):
            name, _, version = entry.removesuffix(".dist-info").partition("-")
            found.append(Distribution(normal_name(name), version, os.path.join(folder, entry)))
    return found


def installed() -> dict[str, Distribution]:
    """By name, the one that an import finds."""
    return {each.name: each for each in reversed(distributions_in(sys.path))}
