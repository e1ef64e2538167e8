"""Warnings that never end a program."""

import re
import warnings
from collections.abc import Callable
from typing import Any

# In place of a file. Python would quote the line of ours that warns, which tells the user nothing.
_PLACE = "<cutlass-dsl-fixed>"
_registry: dict[Any, Any] = {}  # Python's note of the warnings that it has shown.
_warned: set[str] = set()
# Each hears the message and topic of every `warn_once`, even one that this process has given before.
listeners: list[Callable[[str, str], None]] = []


class CuteDSLFixWarning(RuntimeWarning):
    """Something was wrong with the settings or the install, and was worked around."""


def without_colours(text: str) -> str:
    """The DSL colours its errors whether or not they go to a terminal."""
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def warn(message: str, category: type[Warning]) -> None:
    """Where a filter would raise the warning it is printed, since it must not end a program that runs on stock."""
    try:
        warnings.warn_explicit(message, category, _PLACE, 0, "cutlass_dsl_fixed", _registry)
    except category as warning:
        warnings.showwarning(warning, category, _PLACE, 0)


def warn_once(message: str, *, topic: str = "") -> None:
    for listener in listeners:
        listener(message, topic)
    if (topic or message) not in _warned:
        _warned.add(topic or message)
        warn(f"CuTe DSL: {message}", CuteDSLFixWarning)


def warn_of_unwritable(folder: str, error: OSError) -> None:
    warn_once(
        f"cannot write the cache in {folder} ({error.strerror}), so compiles are not saved. "
        "Set CUTE_DSL_CACHE_DIR to a directory that this machine can write.",
        topic="unwritable cache",
    )
