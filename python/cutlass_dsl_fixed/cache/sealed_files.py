"""Checksummed files that are named after a key: the cache's entries, and the parts that shards of a build leave.

Writers rename whole files into place and readers check them, so nothing needs a lock.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable

from ..util import whole_files

DIGEST = "[0-9a-f]{64}"
File = tuple[str, os.stat_result]


class Format:
    """A line with the format's version, the SHA-256 of a label and the payload, then the payload.

    The label holds the key, so a file under another's name reads as missing, as a damaged one or another version does.
    """

    def __init__(self, noun: str, version: int) -> None:
        self._first_line = f"cutlass-dsl-fixed {noun} {version}\n".encode()
        self.header_size = len(self._header("", b""))

    def read(self, path: str, label: str) -> bytes | None:
        """Raises OSError for a file that is there and cannot be read."""
        try:
            with open(path, "rb", buffering=0) as file:
                content = file.read()
        except FileNotFoundError:
            return None
        payload = content[self.header_size :]
        return payload if content.startswith(self._header(label, payload)) else None

    def write(self, path: str, label: str, payload: bytes, aside: str | None = None, mode: int | None = None) -> None:
        whole_files.write(path, self._header(label, payload) + payload, aside=aside, mode=mode)

    def _header(self, label: str, payload: bytes) -> bytes:
        digest = hashlib.sha256(label.encode())
        digest.update(payload)
        return self._first_line + digest.digest()


def listed(folder: str, key_pattern: str = DIGEST) -> list[File]:
    """Our files of every format, finished or not: those whose name is a key, a dot and a suffix."""
    is_ours = re.compile(rf"(?:{key_pattern})\..+").fullmatch
    found = []
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):  # Another process may have just removed it.
                if is_ours(entry.name) and entry.is_file(follow_symlinks=False):
                    found.append((entry.path, entry.stat()))
    return found


def remove(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
