"""The cache's variables."""

import re

from ..overlay.hook import current_plan
from ..util.typed_text import paths_in, setting
from ..wheels.releases import is_in_a_known_series

SWITCH = "CUTLASS_DSL_FIXED_CACHE"
SIZE_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_SIZE"
LAYERS_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_LAYERS"
LOG_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_LOG"
ON_MISS_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_ON_MISS"
ERRORS_VARIABLE = "CUTLASS_DSL_FIXED_CACHE_ERRORS"
FOLDER_VARIABLE = "CUTE_DSL_CACHE_DIR"
DEFAULT_LIMIT = 2**30
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}

OFF, TRACED, DIRECT, VERIFY = "off", "on", "direct", "verify"
DIRECT_LEVELS = (DIRECT, VERIFY)  # Those that need the package `direct`.
_LEVELS = {
    **dict.fromkeys(("0", "off", "no", "false"), OFF),
    **dict.fromkeys(("1", "on", "yes", "true", ""), TRACED),
    DIRECT: DIRECT,
    VERIFY: VERIFY,
}
WARN, ERROR = "warn", "error"
_ON_MISS = {**dict.fromkeys(("", "0", "off", "compile")), WARN: WARN, "warning": WARN, ERROR: ERROR}


class CacheSettingError(ValueError):
    pass


def level() -> str:
    text = setting(SWITCH).lower()
    if text not in _LEVELS:
        raise CacheSettingError(f"{SWITCH}={text!r} means nothing. Use 0, 1, direct or verify.")
    return TRACED if _LEVELS[text] in DIRECT_LEVELS and not may_skip_python() else _LEVELS[text]


def may_skip_python() -> bool:
    """A new series may read something in its Python that our keys do not hold."""
    plan = current_plan()
    return bool(plan and is_in_a_known_series(plan.installation.release))


def is_on() -> bool:
    return level() != OFF


def is_asked_for() -> bool:
    """Whether the user has set any of the cache's variables. One who has not is told of none of its troubles."""
    return any(map(setting, (SWITCH, FOLDER_VARIABLE, SIZE_VARIABLE, LAYERS_VARIABLE, LOG_VARIABLE, ON_MISS_VARIABLE)))


def on_miss() -> str | None:
    text = setting(ON_MISS_VARIABLE).lower()
    if text not in _ON_MISS:
        raise CacheSettingError(f"{ON_MISS_VARIABLE}={text!r} means nothing. Use warn or error, or unset it.")
    return _ON_MISS[text]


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
