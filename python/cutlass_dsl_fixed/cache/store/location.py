"""Where a cache's folder is, and whether it can be trusted. Entries hold code that will run."""

import contextlib
import os
import stat
import weakref

from ... import settings
from ...util.paths import nearest_existing
from ...util.typed_text import setting
from ...util.urls import is_a_url, without_secrets

_NAME = "cutlass-dsl-fixed"


class Location:
    def __init__(self, base: str | None = None) -> None:
        """base: a folder as CUTE_DSL_CACHE_DIR names it. The default is the one that the settings choose."""
        xdg = setting("XDG_CACHE_HOME")
        named = base or ("" if url_for_a_directory() else settings.CACHE_DIR.get())
        self._is_the_default = not named
        given = named or (xdg if xdg.startswith(("/", "~")) else "~/.cache")
        self._lacks_a_home = given.startswith("~") and not os.path.isdir(os.path.expanduser(given.split(os.sep)[0]))
        self.base = given if self._lacks_a_home else os.path.abspath(os.path.expanduser(given))
        self.folder = os.path.join(self.base, _NAME)  # For messages.
        self.path = self.folder  # For the file system.

    def fault(self, *, may_create: bool) -> str | None:
        """Why the folder must not be used. Ask before each use, since it may change `path`."""
        if self._lacks_a_home:
            return f"this user has no home directory for {self.base}"
        for folder in map(nearest_existing, (self.base, self.folder) if self._is_the_default else ()):
            # As under sudo: root would run that user's code, and leave a folder that the user cannot write.
            if not _is_ours(os.stat(folder)):
                return f"{folder} belongs to another user"
        if is_open_to_all(self.base):
            try:
                if not self._hold(may_create):
                    return f"any user can write to {self.base}, and its {_NAME} belongs to another"
            except OSError as error:
                return f"any user can write to {self.base}, and its {_NAME} cannot be opened ({error.strerror})"
        return f"any user can write to {self.folder}" if is_open_to_all(self.path) else None

    def _hold(self, may_create: bool) -> bool:
        """Anyone could swap the folder for another at any time. So it is opened once, and reached by its descriptor."""
        if may_create:
            with contextlib.suppress(FileExistsError):
                os.mkdir(self.folder, 0o700)
        descriptor = os.open(self.folder, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW)
        weakref.finalize(self, os.close, descriptor)
        self.path = f"/proc/self/fd/{descriptor}"
        return _is_ours(os.fstat(descriptor))


def url_for_a_directory() -> str | None:
    """A message, if CUTE_DSL_CACHE_DIR holds a URL, as JAX's variable may. It then counts as unset."""
    if not is_a_url(text := settings.CACHE_DIR.get()):
        return None
    return (
        f"{settings.CACHE_DIR}={without_secrets(text)} is ignored, as it takes a directory and not a URL. "
        f"To share a cache between machines, set {settings.CACHE_REMOTE} to a redis://, rediss:// or s3:// URL."
    )


def is_open_to_all(folder: str) -> bool:
    try:
        mode = os.stat(folder).st_mode
    except OSError:
        return False
    return stat.S_ISDIR(mode) and bool(mode & stat.S_IWOTH)


def _is_ours(status: os.stat_result) -> bool:
    return status.st_uid in (os.geteuid(), 0)
