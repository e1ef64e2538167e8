"""One compile for all ranks: whoever misses a key first holds a lock on it, and the others wait and then hit.

A claim is a POSIX lock on one byte of an empty file. The kernel drops it when its holder dies, a forked child does not
inherit it, and NFS has it. Threads need none, since they compile one at a time. Nothing is wrong without it.
"""

import contextlib
import errno
import os
import time
from collections.abc import Iterator

from .directory import Store

PATIENCE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 0.05
_held: dict[int, int] = {}  # The lock file while this process has a claim, by pid, since a forked child has none.


@contextlib.contextmanager
def claimed(store: Store | None, key: str) -> Iterator[None]:
    """Goes on with no lock where none can be had, and after waiting for another's.

    If that one stored nothing, as on a full disk or with a kernel that fails, the next would hardly do better. So all
    who waited then compile side by side.
    """
    with contextlib.ExitStack() as lock:
        with contextlib.suppress(OSError):
            if store:
                lock.callback(os.close, file := store.open_the_lock_file())
                if _is_held_by_another(file, key):
                    _wait_for(file, key)
                    lock.close()
                else:
                    _held[os.getpid()] = file
                    lock.callback(_held.clear)
        yield


@contextlib.contextmanager
def claimed_briefly(store: Store | None, key: str) -> Iterator[None]:
    """Within another claim it joins that one, and ends with it: to close the file again would drop both locks."""
    if (file := _held.get(os.getpid())) is not None:
        _wait_for(file, key)
    with claimed(store if file is None else None, key):
        yield


def _wait_for(file: int, key: str) -> None:
    """By polling, since a blocking lock has no time limit."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.002
    while _is_held_by_another(file, key) and time.monotonic() < deadline:
        time.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SECONDS))


def _is_held_by_another(file: int, key: str) -> bool:
    """Takes the lock if it is free."""
    import fcntl  # The package must import on Windows too.

    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, int(key[:7], 16))  # Old NFS servers stop at 2**31.
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    return False
