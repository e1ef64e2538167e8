"""The logger `cutlass_dsl_fixed`, and the environment variable that prints its records."""

import logging
from typing import Any

from .settings import LOG

_LOGGER = logging.getLogger("cutlass_dsl_fixed")
# Servers set the root logger to INFO, and must not get our records unasked.
_LEVEL = logging.DEBUG


def is_enabled() -> bool:
    return _LOGGER.isEnabledFor(_LEVEL) or LOG.get()


def emit(message: str, **fields: Any) -> None:
    """The fields become attributes of the record. `file` and `line` are also its place, in Python's own attributes."""
    if not is_enabled():
        return
    place = fields.get("file", ""), fields.get("line", 0)
    record = _LOGGER.makeRecord(_LOGGER.name, _LEVEL, *place, message, (), None, extra=fields)
    if _LOGGER.isEnabledFor(_LEVEL):
        _LOGGER.handle(record)
    if LOG.get():  # Past the logger, so that the variable neither changes the program's set-up nor depends on it.
        stderr = logging.StreamHandler()
        stderr.setFormatter(logging.Formatter("%(name)s: %(message)s"))
        stderr.handle(record)
