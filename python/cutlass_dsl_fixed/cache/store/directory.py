"""One folder of the compile cache, which many machines may share. docs/internals/cache.md has the format.

Writers rename whole files into place and readers check them, so nothing needs a lock.
"""

import contextlib
import errno
import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...util import whole_files
from ...util.paths import nearest_existing
from ...util.whole_files import UNFINISHED_SUFFIX
from .location import Location, is_open_to_all
from .usage import Usage

MODULE, HOST, RECORD, KNOWN, PREPROCESSED = "module", "host", "direct", "known", "preprocessed"
OUTAGE = "outage"  # When a process of this machine last gave up on the remote.

VERSION = 4
_FIRST_LINE = b"cutlass-dsl-fixed cache %d\n" % VERSION
_OF_ANY_FORMAT = re.compile(r"[0-9a-f]{64}\..+")  # The name of an entry, finished or not.
_ABANDONED_AFTER_SECONDS = 3600
# An entry's time is its last use to within this, so that the usual hit writes nothing to a shared file system.
_MARKED_EVERY_SECONDS = 24 * 3600
# A full cache is trimmed this far below its limit, so that the next misses need not list it again.
_HEADROOM = 0.1
# It is also listed once, on average, for each such part of its limit that is written, whatever the running total says.
_RECOUNTED_EVERY = 0.01

Description = dict[str, Any]
File = tuple[str, os.stat_result]


class Entry(NamedTuple):
    payload: bytes
    description: Description


class Store:
    def __init__(self, base: str | None = None) -> None:
        """base: a folder as CUTE_DSL_CACHE_DIR names it. The default is the one that the settings choose."""
        self._location = Location(base)
        self.folder = self._location.folder

    @property
    def entries(self) -> str:
        return f"{self._location.path}/v{VERSION}"

    @property
    def _unfinished(self) -> str:
        return f"{self.entries}/unfinished"

    def fault(self, *, may_create: bool) -> str | None:
        """Why someone else could plant an entry here, or why there is no such place."""
        if fault := self._location.fault(may_create=may_create):
            return fault
        return f"any user can write to {self.folder}/v{VERSION}" if is_open_to_all(self.entries) else None

    def refusal(self) -> str | None:
        fault = self.fault(may_create=True)
        return fault and f"{fault}, so compiles are not saved. Set CUTE_DSL_CACHE_DIR to a folder of your own."

    def path(self, key: str, kind: str = MODULE) -> str:
        return f"{self.entries}/{key}.v{VERSION}.{kind}"

    def read(self, key: str, kind: str = MODULE) -> Entry | None:
        """Writes nothing. None for an entry that is missing or damaged; other failures are raised."""
        try:
            with open(self.path(key, kind), "rb", buffering=0) as file:
                return decoded(key, kind, file.read())
        except FileNotFoundError:
            return None

    def get(self, key: str, kind: str = MODULE) -> Entry | None:
        """Also marks the entry as used."""
        entry, path = None, self.path(key, kind)
        with contextlib.suppress(OSError):  # A read-only cache still serves.
            if (entry := self.read(key, kind)) and time.time() - os.stat(path).st_mtime > _MARKED_EVERY_SECONDS:
                os.utime(path)
        return entry

    def put(self, key: str, payload: bytes, kind: str = MODULE, description: Description | None = None) -> int:
        """Returns the size of the file."""
        mode = self._make_folders() & 0o664
        content = encoded(key, kind, Entry(payload, description or {}))
        whole_files.write(self.path(key, kind), content, aside=self._unfinished, mode=mode)
        return len(content)

    def described(self) -> Iterator[tuple[str, Description, os.stat_result]]:
        """The compiled functions of this format, with their keys."""
        for path, status in _listed(self.entries):
            key = os.path.basename(path).partition(".")[0]
            if path == self.path(key) and (entry := self.read(key)) and "function" in entry.description:
                yield key, entry.description, status

    def open_the_lock_file(self) -> int:
        mode = self._make_folders() & 0o664
        file = os.open(f"{self.entries}/locks", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        with contextlib.suppress(OSError):  # Only its owner may.
            os.fchmod(file, mode)
        return file

    def check_permissions(self) -> None:
        """Raises OSError where a write is sure to fail."""
        nearest = nearest_existing(self.folder)
        if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
            cause = errno.EACCES if os.path.isdir(nearest) else errno.ENOTDIR
            raise OSError(cause, os.strerror(cause))

    def try_a_write(self) -> None:
        key = "0" * 64
        self.put(key, b"")
        _remove([self.path(key)])

    def _make_folders(self) -> int:
        """Returns the top folder's mode. All below it gets that mode, so a team need only open it to its group."""
        if not os.path.isdir(self._unfinished):
            for folder in (self._location.base, self._location.path, self.entries, self._unfinished):
                os.makedirs(folder, 0o700, exist_ok=True)
        top = os.stat(self._location.path)
        for folder in (self.entries, self._unfinished):
            status = os.stat(folder)
            with contextlib.suppress(OSError):  # Only its owner may.
                if top.st_mode & stat.S_ISGID and status.st_gid != top.st_gid:
                    os.chown(folder, -1, top.st_gid)
                if status.st_mode != top.st_mode:
                    os.chmod(folder, stat.S_IMODE(top.st_mode))
        return top.st_mode

    def account_for(self, key: str, size: int, limit: int) -> None:
        """Adds to the running total. The entries are listed when that is out of date or over the limit, or by lot."""
        _remove([path for path, status in _listed(self._unfinished) if _is_abandoned(path, status)])
        top = os.stat(self._location.path)
        # Other formats do not add to our total. What they put in the top folder changes its time, and we recount.
        usage = Usage(f"{self.entries}/usage", top.st_mtime_ns, top.st_mode & 0o664)
        total = usage.add(size)
        is_drawn = int(key[-8:], 16) / 2**32 * limit * _RECOUNTED_EVERY < size
        if total is None or total > limit or is_drawn:
            usage.set(self.trim(limit))

    def files(self) -> list[File]:
        """Ours alone, of any format version, least recently used first."""
        found = [file for folder in self._folders_of_all_formats() for file in _listed(folder)]
        return sorted(found, key=lambda file: file[1].st_mtime_ns)

    def _folders_of_all_formats(self) -> set[str]:
        """The top folder, each `v<number>` in it, and the `unfinished` in each of those."""
        top, versions = self._location.path, {self.entries}
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(top) as found:
            versions |= {each.path for each in found if re.fullmatch(r"v\d+", each.name) and not each.is_symlink()}
        return {top, *versions, *(os.path.join(version, "unfinished") for version in versions)}

    def trim(self, limit: int) -> int:
        """Returns the size of what is left."""
        files = self.files()
        size = sum(status.st_size for _, status in files)
        goal = limit * (1 - _HEADROOM) if size > limit * (1 - _HEADROOM / 2) else size
        for path, status in files:
            if _is_abandoned(path, status) or (size > goal and not path.endswith(UNFINISHED_SUFFIX)):
                _remove([path])
                size -= status.st_size
        return size

    def clear(self) -> None:
        _remove([*(path for path, _ in self.files()), f"{self.entries}/usage", f"{self.entries}/locks"])


def encoded(key: str, kind: str, entry: Entry) -> bytes:
    content = (json.dumps(entry.description).encode() if entry.description else b"") + b"\n" + entry.payload
    return _header(key, kind, content) + content


def decoded(key: str, kind: str, file: bytes) -> Entry | None:
    """None if it is damaged."""
    content = file[len(_FIRST_LINE) + 32 :]
    if not file.startswith(_header(key, kind, content)):
        return None
    description, _, payload = content.partition(b"\n")
    return Entry(payload, json.loads(description) if description else {})


def _header(key: str, kind: str, content: bytes) -> bytes:
    """The checksum covers the name, so a file under another's name reads as missing, as a damaged one does."""
    return _FIRST_LINE + hashlib.sha256(f"{key}.{kind}".encode() + content).digest()


def _listed(folder: str) -> list[File]:
    found = []
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):  # Another process may have just removed it.
                if _OF_ANY_FORMAT.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    found.append((entry.path, entry.stat()))
    return found


def _remove(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def _is_abandoned(path: str, status: os.stat_result) -> bool:
    return path.endswith(UNFINISHED_SUFFIX) and time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS
