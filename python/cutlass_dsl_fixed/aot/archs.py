"""GPU archs as people spell them, and which devices each runs on."""

import re
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from .errors import BuildError

# The names of TORCH_CUDA_ARCH_LIST that mean the same in every PyTorch.
_NAMED = {"ampere": ["8.0", "8.6"], "ada": ["8.9"], "hopper": ["9.0"]}
_SPELLING = re.compile(r"(?:sm|compute)?[_-]?(\d{1,2})[._]?(\d)([af]?)(?:-real)?")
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
        if self.suffix == "a" or (self.suffix == "f" and (self.major, self.minor) == (10, 1)):
            return f"major == {self.major} && minor == {self.minor}"
        # 10.1, which CUDA 13 renamed 11.0, is a family of its own.
        other_family = " && minor != 1" if (self.major, self.suffix) == (10, "f") else ""
        return f"major == {self.major} && minor >= {self.minor}{other_family}"


def parse_archs(given: str | Iterable[object], known: dict[str, str]) -> list[Arch]:
    """`known` maps each name that the compiler accepts to the one it uses."""
    text = given if isinstance(given, str) else " ".join(map(str, given))
    archs = set()
    for word in filter(None, re.split(r"""[\s,;"']+""", text)):
        bare = _ASKS_FOR_PTX.sub("", word.lower())
        if bare != word.lower():
            warnings.warn(f"{word}: the library holds no PTX, so this is built as {bare} alone", stacklevel=3)
        for spelling in _NAMED.get(bare, [bare]):
            name = str(_parsed(spelling))
            if name not in known:
                choices = ", ".join(dict.fromkeys(known.values()))
                raise BuildError(f"unknown arch {word!r}. List the ones you want, out of: {choices}")
            archs.add(_parsed(known[name]))
    if not archs:
        raise BuildError("no arch was given. Name some, as in sm_80,sm_90a.")
    return sorted(filter(None, archs), key=Arch.preference)


def _parsed(spelling: str) -> Arch | None:
    found = _SPELLING.fullmatch(spelling)
    return Arch(int(found[1]), int(found[2]), found[3]) if found else None
