"""The table of fixes, in one file for each topic. The hook, `doctor`, the patches and the docs derive from it."""

import enum
import os
import re

from .._fixes.runtime.installation import Installation
from ..releases import RELEASES, is_known, known_as
from . import cache, compiling, export, header, language, process, runtime, values
from .rows import Fix, Target

__all__ = ["FIXES", "RELEASES", "Fix", "State", "Target", "is_known", "is_patched_in", "known_as", "state_of"]


def _innermost_first(fixes: list[Fix]) -> tuple[Fix, ...]:
    by_name = {fix.name: fix for fix in fixes}
    placed: dict[str, Fix] = {}

    def place(fix: Fix) -> None:
        for name in fix.outside:
            place(by_name[name])
        placed.setdefault(fix.name, fix)

    for fix in sorted(fixes, key=lambda fix: not fix.is_innermost):
        place(fix)
    return tuple(placed.values())


FIXES = _innermost_first(
    [row for topic in (runtime, values, language, compiling, process, header, export, cache) for row in topic.ROWS]
)


class State(enum.Enum):
    ON = "on"
    OFF = "off"
    NOT_NEEDED = "not needed"
    PATCHED = "patched in"


def state_of(fix: Fix, installation: Installation) -> State:
    """As the install has it, whatever the settings."""
    if not known_as(installation.release):
        return State.OFF
    targets = fix.targets_on(installation.release)
    if not targets:
        return State.NOT_NEEDED
    return State.PATCHED if all(is_patched_in(fix, target, installation) for target in targets) else State.ON


def is_patched_in(fix: Fix, target: Target, installation: Installation) -> bool:
    """A reinstall of the DSL leaves the patches' folder behind, so only upstream's own file can tell."""
    file = target.file_in(installation.package)
    if not (os.path.isdir(os.path.join(installation.package, "_fixes")) and os.path.isfile(file)):
        return False
    with open(file, encoding="utf-8") as source:
        return bool(re.search(rf"\b_fix_{fix.module}\.", source.read()))
