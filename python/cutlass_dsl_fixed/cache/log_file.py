"""One line for each compile, in the file that CUTLASS_DSL_FIXED_CACHE_LOG names."""

from ..settings import CACHE_LOG
from ..util.messages import warn_once


def append(line: str) -> None:
    """One write to a file that is open for appending, so the lines of many processes stay whole."""
    if path := CACHE_LOG.get():
        try:
            with open(path, "ab", buffering=0) as file:
                file.write(f"{' '.join(line.split())}\n".encode(errors="backslashreplace"))
        except OSError as error:
            warn_once(f"cannot write the cache's log {path} ({error.strerror}). Set {CACHE_LOG} to another file.")
