"""Replace a set of files all together or not at all."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Callable


def publish(targets: dict[str, str], write: Callable[[str], None]) -> None:
    """Have `write` make the named files in a folder, then move each to its target."""
    with contextlib.ExitStack() as cleanup:
        moves = []
        for name, given in targets.items():
            target = os.path.realpath(given)  # Write through a link, as open() does.
            if os.path.isdir(target):
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), given)
            aside = tempfile.TemporaryDirectory(prefix=".export-", dir=os.path.dirname(target))
            moves.append((os.path.join(cleanup.enter_context(aside), name), target))
        folder = os.path.dirname(moves[0][0])
        write(folder)
        for new, target in moves:
            shutil.move(os.path.join(folder, os.path.basename(new)), new)
            if os.path.isfile(target):
                shutil.copymode(target, new)
        _move_in(moves)


def _move_in(moves: list[tuple[str, str]]) -> None:
    """The last rename commits. Until it has happened, a failure puts back what the others replaced."""
    *earlier, (last, _) = moves
    for new, target in earlier:
        if os.path.isfile(target):
            shutil.copy2(target, f"{new}.old")
    try:
        for new, target in moves:
            os.replace(new, target)
    except BaseException:
        for new, target in earlier:
            if os.path.exists(last) and not os.path.exists(new):
                if os.path.exists(f"{new}.old"):
                    os.replace(f"{new}.old", target)
                else:
                    os.unlink(target)
        raise
