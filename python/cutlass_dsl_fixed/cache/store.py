"""One folder of the compile cache, which many machines may share. docs/cache.md has the format."""

import contextlib
import os
import re
import stat
import time

from ..util.settings import setting
from ..util.whole_files import UNFINISHED_SUFFIX
from .sealed_files import File, Format, listed, remove
from .usage import Usage

MODULE, HOST, RECORD = "module", "host", "direct"

_VERSION = 2
_FORMAT = Format("cache", _VERSION)
_ABANDONED_AFTER_SECONDS = 3600
# A full cache is trimmed this far below its limit, so that the next misses need not list it again.
_HEADROOM = 0.1


class Store:
    def __init__(self, base: str | None = None) -> None:
        """base: a folder as CUTE_DSL_CACHE_DIR names it. The default is the one that the settings choose."""
        given = base or setting("CUTE_DSL_CACHE_DIR") or setting("XDG_CACHE_HOME") or "~/.cache"
        self._lacks_a_home = given.startswith("~") and not os.path.isdir(os.path.expanduser(given.split(os.sep)[0]))
        self._base = given if self._lacks_a_home else os.path.abspath(os.path.expanduser(given))
        self.folder = os.path.join(self._base, "cutlass-dsl-fixed")
        self.entries = os.path.join(self.folder, f"v{_VERSION}")
        self._unfinished = os.path.join(self.entries, "unfinished")
        self._usage_file = os.path.join(self.entries, "usage")

    def refusal(self) -> str | None:
        if self._lacks_a_home:
            return (
                f"this user has no home folder for {self._base}, so compiles are not saved. "
                "Set CUTE_DSL_CACHE_DIR to a folder that this user can write."
            )
        if folder := self.open_to_all():
            return (
                f"any user can write to {folder}, so the compile cache is not used. "
                "Set CUTE_DSL_CACHE_DIR to a folder of your own, or close that one with chmod o-w."
            )
        return None

    def open_to_all(self) -> str | None:
        """Entries hold code that will run, so nobody else may be able to plant one."""
        for folder in (self._base, self.folder, self.entries):
            with contextlib.suppress(OSError):
                status = os.stat(folder)
                if stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_IWOTH:
                    return folder
        return None

    def path(self, key: str, kind: str = MODULE) -> str:
        return os.path.join(self.entries, f"{key}.v{_VERSION}.{kind}")

    def read(self, key: str, kind: str = MODULE) -> bytes | None:
        """Writes nothing. None for an entry that is missing or damaged; other failures are raised."""
        return _FORMAT.read(self.path(key, kind), f"{key}.{kind}")

    def get(self, key: str, kind: str = MODULE) -> bytes | None:
        """Also marks the entry as just used."""
        payload = None
        with contextlib.suppress(OSError):  # A read-only cache still serves.
            if (payload := self.read(key, kind)) is not None:
                os.utime(self.path(key, kind))
        return payload

    def put(self, key: str, payload: bytes, kind: str = MODULE) -> None:
        mode = self._make_folders() & 0o664
        _FORMAT.write(self.path(key, kind), f"{key}.{kind}", payload, self._unfinished, mode)

    def try_a_write(self) -> None:
        key = "0" * 64
        self.put(key, b"")
        remove([self.path(key)])

    def _make_folders(self) -> int:
        """Returns the top folder's mode. All below it gets that mode, so a team need only open it to its group."""
        if not os.path.isdir(self._unfinished):
            for folder in (self._base, self.folder, self.entries, self._unfinished):
                os.makedirs(folder, 0o700, exist_ok=True)
        top = os.stat(self.folder)
        for folder in (self.entries, self._unfinished):
            status = os.stat(folder)
            with contextlib.suppress(OSError):  # Only its owner may.
                if top.st_mode & stat.S_ISGID and status.st_gid != top.st_gid:
                    os.chown(folder, -1, top.st_gid)
                if status.st_mode != top.st_mode:
                    os.chmod(folder, stat.S_IMODE(top.st_mode))
        return top.st_mode

    def account_for(self, size: int, limit: int) -> None:
        """Adds to the running total. The entries are listed only when that is out of date or over the limit."""
        remove([path for path, status in listed(self._unfinished) if _is_abandoned(path, status)])
        top = os.stat(self.folder)
        # Other formats do not add to our total. What they put in the top folder changes its time, and we recount.
        usage = Usage(self._usage_file, top.st_mtime_ns, top.st_mode & 0o664)
        total = usage.add(size + _FORMAT.header_size)
        if total is None or total > limit:
            with usage.recounting():
                usage.add(self.trim(limit))

    def files(self) -> list[File]:
        """Ours alone, of any format version, least recently used first."""
        found = [file for folder in self._folders_of_all_formats() for file in listed(folder)]
        return sorted(found, key=lambda file: file[1].st_mtime_ns)

    def _folders_of_all_formats(self) -> set[str]:
        """The top folder, each `v<number>` in it, and the `unfinished` in each of those."""
        versions = {self.entries}
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.folder) as found:
            versions |= {each.path for each in found if re.fullmatch(r"v\d+", each.name) and not each.is_symlink()}
        return {self.folder, *versions, *(os.path.join(version, "unfinished") for version in versions)}

    def trim(self, limit: int) -> int:
        """Returns the size of what is left."""
        files = self.files()
        size = sum(status.st_size for _, status in files)
        goal = limit * (1 - _HEADROOM) if size > limit * (1 - _HEADROOM / 2) else size
        for path, status in files:
            if _is_abandoned(path, status) or (size > goal and not path.endswith(UNFINISHED_SUFFIX)):
                remove([path])
                size -= status.st_size
        return size

    def clear(self) -> None:
        remove([*(path for path, _ in self.files()), self._usage_file])


def _is_abandoned(path: str, status: os.stat_result) -> bool:
    return path.endswith(UNFINISHED_SUFFIX) and time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS
