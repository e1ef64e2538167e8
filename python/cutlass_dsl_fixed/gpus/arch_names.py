"""Archs as people spell them, and who chose the one that the DSL holds."""

import functools
import os
import re
from typing import Any

from ..util.typed_text import unquoted

SPELLING = re.compile(r"(?:sm|compute)?[_-]?(\d{1,2})[._]?(\d)([af]?)")
# Orin and Thor. CUDA promises binaries no compatibility to, from or between Tegra chips.
_TEGRA = ((8, 7), (11, 0))


class FromVariable(str):
    """Read from CUTE_DSL_ARCH, so it lasts until that changes."""


class Detected(str):
    """The arch of this machine's GPU."""


class Guessed(Detected):
    """A default, used where the user named no arch and there is no GPU."""


def spelled(text: str) -> str:
    """sm_90a for SM90a, 90a or 9.0a. Other text stays as it is."""
    found = SPELLING.fullmatch(unquoted(text).lower())
    return f"sm_{''.join(found.groups())}" if found else text


def capability(arch: str) -> tuple[int, int]:
    """(0, 0) for a name that is no arch's."""
    found = SPELLING.fullmatch(arch)
    numbers = (int(found[1]), int(found[2])) if found else (0, 0)
    return (11, 0) if numbers == (10, 1) else numbers  # Thor is 10.1 in CUDA 12 and 11.0 in CUDA 13.


def with_all_features(arch: str) -> str:
    """sm_90a for sm_90: what the DSL builds for when it finds such a GPU."""
    return arch.rstrip("af") + ("a" if capability(arch) >= (9, 0) else "")


def from_variable(prefix: str) -> FromVariable | None:
    return _named_by(os.environ.get(f"{prefix}_ARCH", ""))


@functools.lru_cache(maxsize=8)  # Each call of a `@cute.jit` function asks five times.
def _named_by(text: str) -> FromVariable | None:
    return FromVariable(spelled(unquoted(text))) or None


def pinned_in(settings: Any) -> str | None:
    """The arch that a program or a library has assigned to a DSL's `envar.arch`."""
    held: str | None = getattr(settings, "_arch", None)
    if held is None or isinstance(held, (FromVariable, Detected)):
        return None
    from cutlass.base_dsl.env_manager import get_str_env_var

    # `del envar.arch` puts back the very string that the DSL once read from the variable.
    return None if held is get_str_env_var(f"{settings.prefix}_ARCH") else held


def stated() -> str | None:
    """The arch of the next compile that names none, unless this machine decides it."""
    from cutlass.base_dsl.dsl import DSLSingletonMeta

    pinned = (pinned_in(dsl.envar) for dsl in list(DSLSingletonMeta._instances.values()))
    return next(filter(None, pinned), None) or from_variable("CUTE_DSL")


def runs_on(arch: str, device: tuple[int, int]) -> bool:
    """Whether a GPU runs the arch's binaries. `device` is its compute capability, as `capability` gives it."""
    own = capability(arch)
    if arch.endswith("a") or own in _TEGRA or device in _TEGRA:
        return device == own
    return device[0] == own[0] and device >= own
