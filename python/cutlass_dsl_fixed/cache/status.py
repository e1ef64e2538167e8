"""The state of the cache as data, for `doctor` and `cache info`."""

from typing import NamedTuple

from .. import active, settings
from .failures import is_asked_for
from .store.directory import Store
from .store.folders import Folders


class Status(NamedTuple):
    level: str  # "off", "on", "direct" or "verify".
    is_default: bool  # No variable asks for the cache, so a compile keeps quiet about the problems.
    folder: str
    is_saving: bool  # New compiles are stored.
    problems: list[str]

    def summary(self) -> str:
        level = f"{self.level} by default" if self.is_default else self.level
        if self.level == settings.OFF:
            return f"{level}: {self.problems[0]}" if self.problems else level
        return f"{level}, in {self.folder}" if self.is_saving else f"{level}, but {self.problems[0]}"


def status(*, check: bool = False) -> Status:
    """With `check` it tries to write. Otherwise it goes by the folder's permissions."""
    folder, is_default = Store().folder, not is_asked_for()
    try:
        if settings.CACHE.get() == settings.OFF:
            return Status(settings.OFF, is_default, folder, False, [])
        folders = Folders()
        settings.CACHE_ON_MISS.get()
    except settings.SettingError as error:
        return Status(settings.OFF, is_default, folder, False, [str(error)])
    is_saving, problems = folders.own is not None, folders.problems
    try:
        if folders.own and check:
            folders.own.try_a_write()
        elif folders.own:
            folders.own.check_permissions()
    except OSError as error:
        is_saving = False
        problems = [
            f"cannot write the cache in {folder} ({error.strerror}). Set CUTE_DSL_CACHE_DIR to a folder that this "
            f"machine can write, and name a read-only one in {settings.CACHE_LAYERS}.",
            *problems,
        ]
    level = settings.CACHE.get()
    if level != settings.TRACED and "skip-trace" not in active():
        level = settings.TRACED
    return Status(level, is_default, folder, is_saving, problems)
