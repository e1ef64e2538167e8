"""One line for each compile, in the file that CUTLASS_DSL_FIXED_CACHE_LOG names."""

from ..settings import CACHE_LOG
from ..util.messages import warn_once
from .outcomes import Outcome


def append(outcome: Outcome, function: str, seconds: float, reason: str) -> None:
    """One write to a file that is open for appending, so the lines of many processes stay whole."""
    if path := CACHE_LOG.get():
        line = " ".join(f"{outcome.value} {function} {seconds * 1000:.1f}ms {reason}".split())
        try:
            with open(path, "ab", buffering=0) as file:
                file.write(f"{line}\n".encode(errors="backslashreplace"))
        except OSError as error:
            warn_once(f"cannot write the cache's log {path} ({error.strerror}). Set {CACHE_LOG} to another file.")
