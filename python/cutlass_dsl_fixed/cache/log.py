"""One line for each compile, in the file that CUTLASS_DSL_FIXED_CACHE_LOG names."""

import os

from ..util.messages import warn_once
from ..util.typed_text import setting
from .outcomes import Outcome
from .settings import LOG_VARIABLE


def append(outcome: Outcome, function: str, seconds: float, reason: str) -> None:
    """One write to a file that is open for appending, so the lines of many processes stay whole."""
    if path := os.path.expanduser(setting(LOG_VARIABLE)):
        line = " ".join(f"{outcome.value} {function} {seconds * 1000:.1f}ms {reason}".split())
        try:
            with open(path, "ab", buffering=0) as file:
                file.write(f"{line}\n".encode(errors="backslashreplace"))
        except OSError as error:
            warn_once(f"cannot write the cache's log {path} ({error.strerror}). Set {LOG_VARIABLE} to another file.")
