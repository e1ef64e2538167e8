"""The cache's variables."""

import re

from ..util.settings import paths_in, setting

SWITCH = "CUTLASS_DSL_FIXED_CACHE"
SIZE_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_SIZE"
LAYERS_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_LAYERS"
LOG_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_LOG"
DEFAULT_LIMIT = 2**30
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}

OFF, TRACED, DIRECT, VERIFY = "off", "on", "direct", "verify"
DIRECT_LEVELS = (DIRECT, VERIFY)  # Those that need the package `direct`.
_LEVELS = {
    **dict.fromkeys(("0", "off", "no", "false", ""), OFF),
    **dict.fromkeys(("1", "on", "yes", "true"), TRACED),
    DIRECT: DIRECT,
    VERIFY: VERIFY,
}


class CacheSettingError(ValueError):
    pass


def level() -> str:
    text = setting(SWITCH).lower()
    if text not in _LEVELS:
        raise CacheSettingError(f"{SWITCH}={text!r} means nothing. Use 0, 1, direct or verify.")
    return _LEVELS[text]


def is_on() -> bool:
    return level() != OFF


def size_limit() -> int:
    text = setting(SIZE_VARIABLE)
    if not text:
        return DEFAULT_LIMIT
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", text.lower())
    if not found:
        raise CacheSettingError(f"{SIZE_VARIABLE}={text!r} is not a size. Write it as 500M or 2G.")
    return int(float(found[1]) * _UNITS[found[2]])


def layers() -> list[str]:
    return paths_in(setting(LAYERS_VARIABLE))
