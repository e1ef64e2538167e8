"""How full a cache is, without listing it and without a lock.

A small file holds a stamp that the caller chooses and a running total. Removals are not subtracted, and writers that
meet may lose each other's additions, so the total is only a hint of when to count again.
"""

import contextlib
import os


class Usage:
    def __init__(self, path: str, stamp: int, mode: int) -> None:
        self._path, self._stamp, self._mode = path, b"%023d " % stamp, mode

    def add(self, size: int) -> int | None:
        """Returns the total, or None where the stamp has changed or the file is damaged."""
        with contextlib.suppress(OSError, ValueError), open(self._path, "r+b", 0, opener=_not_through_a_link) as file:
            content = file.read(64)
            if content.startswith(self._stamp):
                total = int(content[len(self._stamp) :]) + size
                os.pwrite(file.fileno(), self._text(total), 0)
                return total
        return None

    def set(self, total: int) -> None:
        with open(self._path, "wb", 0, opener=_not_through_a_link) as file:
            with contextlib.suppress(OSError):  # Only its owner may.
                os.fchmod(file.fileno(), self._mode)
            file.write(self._text(total))

    def _text(self, total: int) -> bytes:
        return self._stamp + b"%020d\n" % total


def _not_through_a_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)
