"""The compile cache on disk: one checksummed file an entry, in a folder that many machines may share.

Writers rename whole files into place and readers check them, so nothing needs a lock. docs/cache.md has the format.
"""

import contextlib
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator

from ..util.settings import setting
from .settings import DEFAULT_LIMIT, SIZE_VARIABLE, SWITCH, CacheSettingError, is_on, size_limit
from .usage import Usage

__all__ = ["DEFAULT_LIMIT", "SIZE_VARIABLE", "SWITCH", "CacheSettingError", "Store", "is_on", "size_limit"]

MODULE, HOST, RECORD = "module", "host", "direct"

_VERSION = 2
_MAGIC = f"cutlass-dsl-fixed cache {_VERSION}\n".encode()
_OUR_FILE = re.compile(rf"[0-9a-f]{{64}}\.v\d+\.({MODULE}|{HOST}|{RECORD})(\.[0-9a-f]{{16}}\.tmp)?")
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
        try:
            with open(self.path(key, kind), "rb", buffering=0) as file:
                content = file.read()
        except FileNotFoundError:
            return None
        payload = content[len(_seal(key, kind, b"")) :]
        return payload if content.startswith(_seal(key, kind, payload)) else None

    def get(self, key: str, kind: str = MODULE) -> bytes | None:
        payload = None
        with contextlib.suppress(OSError):  # A read-only cache still serves.
            if (payload := self.read(key, kind)) is not None:
                os.utime(self.path(key, kind))
        return payload

    def put(self, key: str, payload: bytes, kind: str = MODULE) -> None:
        with self._written(key, kind, _seal(key, kind, payload) + payload) as unfinished:
            os.replace(unfinished, self.path(key, kind))

    def try_a_write(self) -> None:
        with self._written("0" * 64, MODULE, _MAGIC):
            pass

    @contextlib.contextmanager
    def _written(self, key: str, kind: str, content: bytes) -> Iterator[str]:
        mode = self._make_folders()
        name = f"{os.path.basename(self.path(key, kind))}.{os.urandom(8).hex()}.tmp"
        unfinished = os.path.join(self._unfinished, name)
        try:
            with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                with contextlib.suppress(OSError):
                    os.fchmod(file.fileno(), mode & 0o664)
                file.write(content)
            yield unfinished
        finally:
            with contextlib.suppress(OSError):
                os.unlink(unfinished)

    def _make_folders(self) -> int:
        """All is as open as the top folder, so that a team shares entries by opening that to its group."""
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
        """Count what was put. The entries are listed only when the count is void or over the limit."""
        _remove([path for path, status in _listed(self._unfinished) if _is_abandoned(path, status)])
        top = os.stat(self.folder)
        # Format 1 keeps its entries in the top folder, whose time therefore tells when they change.
        usage = Usage(self._usage_file, top.st_mtime_ns, top.st_mode & 0o664)
        total = usage.add(size + len(_seal("", "", b"")))
        if total is None or total > limit:
            with usage.recounting():
                usage.add(self.trim(limit))

    def files(self) -> list[tuple[str, os.stat_result]]:
        """Ours alone, of any format version, least recently used first."""
        found = [file for folder in (self.folder, self.entries, self._unfinished) for file in _listed(folder)]
        return sorted(found, key=lambda file: file[1].st_mtime_ns)

    def trim(self, limit: int) -> int:
        """Returns the size of what is left."""
        files = self.files()
        size = sum(status.st_size for _, status in files)
        goal = limit * (1 - _HEADROOM) if size > limit * (1 - _HEADROOM / 2) else size
        for path, status in files:
            if _is_abandoned(path, status) or (size > goal and not path.endswith(".tmp")):
                _remove([path])
                size -= status.st_size
        return size

    def clear(self) -> None:
        _remove([*(path for path, _ in self.files()), self._usage_file])


def _listed(folder: str) -> list[tuple[str, os.stat_result]]:
    found = []
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):  # Another process may have just removed it.
                if _OUR_FILE.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    found.append((entry.path, entry.stat()))
    return found


def _is_abandoned(path: str, status: os.stat_result) -> bool:
    return path.endswith(".tmp") and time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS


def _remove(paths: list[str]) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def _seal(key: str, kind: str, payload: bytes) -> bytes:
    """The name is in the checksum, so an entry under another's is refused too."""
    digest = hashlib.sha256(f"{key}.{kind}".encode())
    digest.update(payload)
    return _MAGIC + digest.digest()
