"""What the commands do about a closed pipe, a full or read-only disk, and a path that is not UTF-8. No click here."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator

from .paths import nearest_existing

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@contextlib.contextmanager
def without_tracebacks() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="surrogateescape")  # A path is printed as the bytes that name it.
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        with contextlib.suppress(OSError):
            if error.errno != errno.EPIPE:
                print(f"Error: {in_words(error)}", file=sys.stderr, flush=True)
        # Or Python would try to write the rest as it exits, and complain.
        for number in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), number)
        sys.exit(1)


def provide_a_temp_folder() -> None:
    """A read-only container still has its shared memory, where Python does not look."""
    import tempfile

    try:
        tempfile.gettempdir()
    except FileNotFoundError as error:
        if not os.access("/dev/shm", os.W_OK):
            raise OSError(f"{error.strerror}. Name a writable directory in TMPDIR.") from None
        os.environ["TMPDIR"] = tempfile.tempdir = "/dev/shm"


def in_words(error: BaseException, folders: Iterable[str] = ()) -> str:
    """The error's text. For a full disk, that names the folder.

    folders: where the command writes, besides its output. A failed write names no file, so the fullest is blamed.
    """
    if not is_about_a_full_disk(str(error)):
        return str(error)
    cause = error if isinstance(error, OSError) else error.__cause__
    paths = (getattr(cause, name, None) for name in ("filename", "filename2"))
    named = [os.path.dirname(os.fsdecode(path)) for path in paths if isinstance(path, str | bytes | os.PathLike)]
    output = os.path.realpath("/proc/self/fd/1")
    candidates = named or [*folders, *([os.path.dirname(output)] if os.path.isfile(output) else [])] or [output]
    folder = min(map(nearest_existing, candidates), key=_room_in)
    details = "" if isinstance(cause, OSError) else f"{error}\n"
    return f"{details}No space left on the disk that holds {folder}. Make room there, or use another directory."


def is_about_a_full_disk(text: str) -> bool:
    """By the system's words, since they may come from a worker or a C compiler."""
    return any(os.strerror(number) in text for number in _NO_ROOM)


def _room_in(folder: str) -> int:
    status = os.statvfs(folder)
    return status.f_bavail * status.f_frsize
