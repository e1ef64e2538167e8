"""GPU archs as people spell them, and which devices each runs on."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..gpus.arch_names import SPELLING, capability, runs_on
from ..util.messages import warn
from .errors import BuildError

# The names of TORCH_CUDA_ARCH_LIST that mean the same in every PyTorch.
_ARCHS_OF_GENERATION = {
    "maxwell": ["5.0", "5.2"],
    "pascal": ["6.0", "6.1"],
    "volta": ["7.0"],
    "turing": ["7.5"],
    "ampere": ["8.0", "8.6"],
    "ampere+tegra": ["8.7"],
    "ada": ["8.9"],
    "hopper": ["9.0"],
}
_ASKS_FOR_PTX = re.compile(r"(\+ptx|-virtual)$")


class Arch(NamedTuple):
    major: int
    minor: int
    suffix: str

    def __str__(self) -> str:
        return f"sm_{self.major}{self.minor}{self.suffix}"

    def preference(self) -> tuple[int, int, int]:
        """Of two images that run on a device, the greater is the better: the nearer, then the more specific."""
        return self.major, self.minor, ["", "f", "a"].index(self.suffix)

    def c_condition(self) -> str:
        """True in C where a device of capability `major`.`minor` runs this arch's binary."""
        devices = itertools.product(range(1, 100), range(10))  # Every capability that an arch's name can spell.
        return " || ".join(
            f"(major == {major} && minor == {minor})"
            for major, minor in devices
            if runs_on(str(self), capability(f"sm_{major}{minor}"))
        )


def parse_archs(given: str | Iterable[object], known: dict[str, str]) -> list[Arch]:
    """`known` maps each name that the compiler accepts to the one it uses."""
    text = given if isinstance(given, str) else " ".join(map(str, given))
    choices = ", ".join(dict.fromkeys(known.values()))
    oldest = min(filter(None, map(_parsed, known)))
    archs, too_old = set(), []
    for word in filter(None, re.split(r"""[\s,;"']+""", text)):
        bare = _ASKS_FOR_PTX.sub("", word.lower())
        for arch in map(_parsed, _ARCHS_OF_GENERATION.get(bare, [bare])):
            # "10" and "12" parse as 1.0 and 1.2, but are typos for 10.0 and 12.0. Refuse them, rather than skip them.
            if arch and arch.major > 1 and arch < oldest and not arch.suffix:
                too_old.append(f"{word} ({arch})")
            elif str(arch) in known:
                archs.add(_parsed(known[str(arch)]))
                if bare != word.lower():
                    warn(f"{word}: the library holds no PTX, so this is built as {bare} alone", UserWarning)
            else:
                raise BuildError(f"unknown arch {word!r}. List the ones you want, out of: {choices}")
    if too_old:
        reason = f"the DSL needs {oldest} or later"
        if not archs:
            raise BuildError(f"cannot build for {', '.join(too_old)}: {reason}. List some of: {choices}")
        warn(f"left out {', '.join(too_old)}: {reason}", UserWarning)
    if not archs:
        raise BuildError("no arch was given. Name some, as in sm_80,sm_90a.")
    return sorted(filter(None, archs), key=Arch.preference)


def _parsed(spelling: str) -> Arch | None:
    found = SPELLING.fullmatch(spelling.removesuffix("-real"))
    return Arch(int(found[1]), int(found[2]), found[3]) if found else None
