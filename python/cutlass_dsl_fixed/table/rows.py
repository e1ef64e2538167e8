"""What a row of the table holds, and the names of upstream's modules that many rows share."""

import os
from typing import NamedTuple

from ..releases import RELEASES, known_as

COMPILER = "cutlass.base_dsl.compiler"
DSL = "cutlass.base_dsl.dsl"
ENVIRONMENT = "cutlass.base_dsl.env_manager"
EXECUTOR = "cutlass.base_dsl.jit_executor"
EXPORT = "cutlass.base_dsl.export.export"


class Target(NamedTuple):
    """One function of upstream's, and the decorator of ours that replaces it.

    name: its qualified name. A property's is its getter's, or with ".setter" its setter's. Empty for a step, whose
        decorator gets the function that executes the module.
    takes: not read.
    """

    module: str
    name: str
    decorator: str
    releases: tuple[str, ...] = RELEASES
    takes: str = ""
    is_script: bool = False  # Users run the module with `python -m`.

    @property
    def is_step(self) -> bool:
        return not self.name

    def file_in(self, package: str) -> str:
        stem = os.path.join(package, *self.module.split(".")[1:])
        return os.path.join(stem, "__init__.py") if os.path.isdir(stem) else f"{stem}.py"


class Fix(NamedTuple):
    """Its symptom and cause stand at the top of its regression test."""

    name: str
    topic: str  # The folder of its module and of its tests.
    targets: tuple[Target, ...]
    bug: int | None = None  # Its number at NVIDIA/cutlass.
    forwarded: str = "no"  # The URL of its pull request.
    needs: tuple[str, ...] = ()  # Fixes without which this one would do harm.
    outside: tuple[str, ...] = ()  # Fixes that this one must wrap where both decorate a function.
    is_innermost: bool = False  # It changes what a name means in the original's own code.
    changes_results: bool = False

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def is_feature(self) -> bool:
        """It lives in this package, outside the overlay."""
        return self.topic == "cache"

    @property
    def has_patch(self) -> bool:
        """A patch appends to a module, which is too late for a step or a script."""
        return not self.is_feature and not any(target.is_step or target.is_script for target in self.targets)

    @property
    def releases(self) -> tuple[str, ...]:
        return tuple(release for release in RELEASES if self.targets_on(release))

    def targets_on(self, release: str) -> tuple[Target, ...]:
        known = known_as(release)
        return tuple(target for target in self.targets if known in target.releases)
