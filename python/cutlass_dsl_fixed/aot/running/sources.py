"""The version of each file that a build has read, for the depfile and to catch one that is saved meanwhile.

Nothing is reused on the strength of this list, which cannot hold what native code or a subprocess reads.
"""

import collections
import inspect
import os
import stat
import sys
from importlib.machinery import SourceFileLoader
from types import FrameType
from typing import Any, NamedTuple

from ...upstream.ownership import is_installed, is_internal, is_standard
from ..errors import BuildError, short_path

Version = tuple[int, int, int] | None
_NOT_SOURCES = ("/proc/", "/sys/", "/dev/fd/", "/dev/stdin")


class FileAccesses(NamedTuple):
    read: frozenset[tuple[str, Version]] = frozenset()
    written: frozenset[str] = frozenset()


class Sources:
    """Records the files that this process and its forks read. Its hooks cannot be removed."""

    def __init__(self) -> None:
        self._read: set[tuple[str, Version]] = set()
        self._written: set[str] = set()
        self._modules: set[str] = set()
        sys.addaudithook(self._audit)
        get_code = SourceFileLoader.get_code

        def get_code_without_pyc(loader: SourceFileLoader, name: str) -> Any:
            self.note(loader.path)
            if is_installed(loader.path):
                return get_code(loader, name)
            # A .pyc passes for current after an edit of the same length in the same second.
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        setattr(SourceFileLoader, "get_code", get_code_without_pyc)  # noqa: B010
        self.note_modules()

    def note(self, path: str) -> None:
        path = os.path.abspath(path)
        is_source = not (path.startswith(_NOT_SOURCES) or is_standard(path) or path in self._written)
        if is_source and (version := _version(path)):
            self._read.add((path, version))

    def note_modules(self) -> None:
        """Note the modules that the hook on the loader misses: native ones, and those imported before it."""
        for name in sys.modules.keys() - self._modules:
            self._modules.add(name)
            path = inspect.getattr_static(sys.modules[name], "__file__", None)  # A lazy module stays unloaded.
            if isinstance(path, str) and os.path.isabs(path):
                self.note(path)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            if arguments[2] & os.O_ACCMODE != os.O_RDONLY:
                self._written.add(os.path.abspath(path))
            elif _is_the_users(sys._getframe().f_back):
                self.note(path)
        elif event == "os.rename":
            self._written.add(os.path.abspath(os.fsdecode(arguments[1])))

    def take(self) -> FileAccesses:
        """What has been read since the last call, and what has been written."""
        self.note_modules()
        read, self._read = self._read, set()
        return FileAccesses(frozenset(read), frozenset(self._written))


def unchanged_sources(seen: list[FileAccesses]) -> list[str]:
    """The files that these processes read. An error if any has been in two versions."""
    written = {path for each in seen for path in each.written}
    versions = collections.defaultdict(set)
    for path, version in (read for each in seen for read in each.read):
        versions[path].add(version)
    # A file that has gone was a temporary one, and a spec may update a data file of its own.
    now = {path: _version(path) for path in versions if path not in written or path.endswith(".py")}
    for path in filter(now.get, now):
        versions[path].add(now[path])
    if changed := sorted(short_path(path) for path, each in versions.items() if len(each) > 1):
        raise BuildError(f"{', '.join(changed)} changed during the build, so nothing was written. Build again.")
    return sorted(filter(os.path.isfile, versions))


def _version(path: str) -> Version:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _is_the_users(frame: FrameType | None) -> bool:
    """Whether the user's own code opens the file. Libraries also read caches, which other programs rewrite."""
    while frame and is_standard(frame.f_code.co_filename):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return False
        frame = frame.f_back
    return frame is not None and not is_internal(frame) and not is_installed(frame.f_code.co_filename)
