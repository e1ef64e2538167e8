"""Write a file, or replace a set of files, whole or not at all."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator

UNFINISHED_SUFFIX = ".tmp"
SCRATCH_PREFIX = ".export-"


def write(path: str, content: bytes, *, aside: str | None = None, mode: int | None = None) -> None:
    """Readers see the old file or the new one. A killed writer leaves `<name>.<random>.tmp`.

    aside: the folder for that file, on the same file system. The default is that of `path`.
    mode: the permissions, whatever the umask. The file is private where they cannot be set.
    """
    folder, name = os.path.split(path)
    unfinished = os.path.join(aside or folder, f"{name}.{os.urandom(8).hex()}{UNFINISHED_SUFFIX}")
    first_mode = 0o666 if mode is None else 0o600
    try:
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            if mode is not None:
                with contextlib.suppress(OSError):
                    os.fchmod(file.fileno(), mode)
            file.write(content)
        os.replace(unfinished, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(unfinished)


@contextlib.contextmanager
def replacing(targets: dict[str, str]) -> Iterator[str]:
    """Gives a folder in which to make the named files. If that succeeds, each is then moved to its target."""
    with contextlib.ExitStack() as cleanup:
        moves: list[tuple[str, str]] = []
        copies: list[tuple[str, str]] = []
        for name, given in targets.items():
            target = os.path.realpath(given)  # Write through a link, as open() does.
            if os.path.isdir(target):
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), given)
            # Such as /dev/null or a pipe, which is written to and never replaced.
            is_device = os.path.exists(given) and not os.path.isfile(given)
            aside = tempfile.TemporaryDirectory(
                prefix=SCRATCH_PREFIX, dir=None if is_device else os.path.dirname(target)
            )
            new = os.path.join(cleanup.enter_context(aside), name)
            (copies if is_device else moves).append((new, given if is_device else target))
        folder = os.path.dirname((moves + copies)[0][0])
        yield folder
        for new, target in moves + copies:
            shutil.move(os.path.join(folder, os.path.basename(new)), new)
            if os.path.isfile(target):
                shutil.copymode(target, new)
        for new, device in copies:
            with open(new, "rb") as source, open(device, "wb") as sink:
                shutil.copyfileobj(source, sink)
        if moves:
            move_in(moves)


def move_in(moves: list[tuple[str, str]]) -> None:
    """The last rename commits. Until it has happened, a failure puts back what the others replaced."""
    *earlier, (last, _) = moves
    for new, target in earlier:
        if os.path.isfile(target) or os.path.islink(target):
            shutil.copy2(target, f"{new}.old", follow_symlinks=False)
    try:
        for new, target in moves:
            os.replace(new, target)
    except BaseException:
        for new, target in earlier:
            if os.path.exists(last) and not os.path.exists(new):
                if os.path.lexists(f"{new}.old"):
                    os.replace(f"{new}.old", target)
                else:
                    os.unlink(target)
        raise
