"""A build's temporary folder. It is locked while in use, so the next build can spot one that a kill left behind."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..running.stopping import stops_deferred

with contextlib.suppress(ImportError):  # Importing must work off Linux too.
    import fcntl


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[bool]:
    """Yields False where another holds the lock, or the file system has none."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    is_held = False
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_held = True
        yield is_held
    finally:
        if is_held:  # Closing is not enough once another thread has forked.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    # With the machine's name, since a lock on a shared disk may not reach other machines.
    prefix = f"cutlass-dsl-fixed-{os.uname().nodename}-build-"
    for left in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        with contextlib.suppress(OSError), locked(left, wait=False) as is_abandoned:
            if is_abandoned and left.stat().st_uid == os.getuid():
                shutil.rmtree(left)
    with contextlib.ExitStack() as stack:
        while True:
            with stops_deferred():
                folder = Path(tempfile.mkdtemp(prefix=prefix)).absolute()
                with contextlib.suppress(FileNotFoundError):
                    stack.enter_context(locked(folder))
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
            if folder.exists():  # Until it was locked, another build could take it for abandoned.
                break
        yield folder
