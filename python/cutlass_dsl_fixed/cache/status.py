"""The state of the cache as data, for `doctor` and `cache info`."""

import warnings
from typing import NamedTuple

from .. import active, settings
from .failures import is_asked_for
from .opening import chosen_folders, nvidias_switch, why_the_fix_is_off
from .store.directory import Store
from .store.folders import Folders


class Status(NamedTuple):
    level: str  # "off", "on", "direct" or "verify".
    is_default: bool  # No variable asks for the cache, so a compile keeps quiet about the problems.
    folder: str
    is_saving: bool  # New compiles are stored in the folder.
    problems: list[str]
    why_off: str | None = None  # Unless CUTLASS_DSL_FIXED_CACHE says so.
    remote: str | None = None  # Its URL with no password, and what is known of it.

    def summary(self) -> str:
        if self.level == settings.OFF:
            return f"off: {self.why_off}" if self.why_off else "off"
        level = f"{self.level} by default" if self.is_default else self.level
        if not self.is_saving:
            return f"{level}, but {self.problems[0]}"
        return f"{level}, in {self.folder}{f' and {self.remote}' if self.remote else ''}"


def status(*, check: bool = False) -> Status:
    """With `check` it tries to write, and tries the remote. Otherwise it goes by the folder's permissions."""
    off = Status(settings.OFF, not is_asked_for(), Store().folder, False, [])
    try:
        if (level := settings.CACHE.get()) == settings.OFF:
            return off
        if switch := nvidias_switch():
            return off._replace(why_off=f"{switch} is set")
        if why_off := why_the_fix_is_off():
            return off._replace(why_off=why_off)
        folders = chosen_folders()
    except settings.SettingError as error:
        return off._replace(problems=[str(error)], why_off=str(error))
    if not folders.has_any():
        return off._replace(problems=folders.problems, why_off=folders.problems[0])
    unwritable = _why_unwritable(folders.own, check) if folders.own else None
    problems = [*filter(None, [unwritable]), *folders.problems]
    try:
        settings.CACHE_ON_MISS.get()
    except settings.SettingError as error:
        problems.append(str(error))
    remote = _of_the_remote(folders, check, problems)
    if "skip-trace" not in active():
        level = settings.TRACED
    return off._replace(level=level, is_saving=bool(folders.own and not unwritable), problems=problems, remote=remote)


def _why_unwritable(own: Store, check: bool) -> str | None:
    try:
        if check:
            own.try_a_write()
        else:
            own.check_permissions()
    except OSError as error:
        return (
            f"cannot write the cache in {own.folder} ({error.strerror}). Set CUTE_DSL_CACHE_DIR to a directory that "
            f"this machine can write, and name a read-only one in {settings.CACHE_LAYERS}."
        )
    return None


def _of_the_remote(folders: Folders, check: bool, problems: list[str]) -> str | None:
    if not folders.remote:
        return None
    verdict = "not tried"
    if check:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The problem says the same.
            trouble = folders.remote.check(may_write=folders.may_upload)
        verdict = "failed" if trouble else "ok"
        if trouble:
            problems.append(f"{trouble}. Check the server and {settings.CACHE_REMOTE}.")
    return f"{folders.remote.name} ({'' if folders.may_upload else 'read-only, '}{verdict})"
