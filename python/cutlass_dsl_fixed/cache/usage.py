"""How full a cache is, without listing it and without a lock.

The count is the length of a file, to which each writer appends a byte for each KiB. Removals are not subtracted, so
it errs high until the next recount. The file begins with a stamp that the caller chooses. If that
has changed, the count is out of date.
"""

import contextlib
import os
from collections.abc import Iterator

_UNIT = 1024
_STAMP_BYTES = 24


class Usage:
    def __init__(self, path: str, stamp: int, mode: int) -> None:
        self._path = path
        self._stamp = b"%023d\n" % stamp
        self._mode = mode

    @contextlib.contextmanager
    def _opened(self, flags: int = 0) -> Iterator[int]:
        file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | flags, 0o600)
        try:
            with contextlib.suppress(OSError):  # Only its owner may.
                os.fchmod(file, self._mode)
            yield file
        finally:
            os.close(file)

    def add(self, size: int) -> int | None:
        """Returns the total, or None where the entries must be counted again."""
        with self._opened(os.O_APPEND) as file:
            os.write(file, bytes(-(-size // _UNIT)))
            if os.pread(file, _STAMP_BYTES, 0) != self._stamp:
                return None
            return (os.fstat(file).st_size - _STAMP_BYTES) * _UNIT

    @contextlib.contextmanager
    def recounting(self) -> Iterator[None]:
        """What others add meanwhile is kept. The stamp comes last, so a killed recount counts for nothing."""
        with self._opened(os.O_TRUNC) as file:
            os.ftruncate(file, _STAMP_BYTES)
            yield
            os.pwrite(file, self._stamp, 0)
