"""Whether a process can be forked. A fork has none of its threads, and waits for ever for what they would do."""

import contextlib
import ctypes
import os

from .children import fork_warnings_ignored

_OMP_PAUSE_SOFT = 1
_PF_EXITING = 4


def thread_ids() -> set[str]:
    """The live threads. One that has been joined stays in /proc for a moment, flagged as exiting."""
    alive = set()
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/stat", "rb") as status:
            if not int(status.read().rpartition(b")")[2].split()[6]) & _PF_EXITING:
                alive.add(thread)
    return alive


def end_idle_threads() -> None:
    """End OpenMP's thread pools. They start again when they are next needed."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        libraries = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps if "libgomp" in line}
    for library in libraries:
        with contextlib.suppress(OSError, AttributeError):  # Before GCC 9 it has no such call.
            ctypes.CDLL(library).omp_pause_resource_all(_OMP_PAUSE_SOFT)


def has_threads_besides(known: set[str]) -> bool:
    if thread_ids() - known:
        end_idle_threads()
        with fork_warnings_ignored():
            if not (pid := os.fork()):  # A fork makes OpenBLAS end its threads.
                os._exit(0)
        os.waitpid(pid, 0)
    return bool(thread_ids() - known)
