"""Which directories and which remote a compile may use, by our settings and NVIDIA's."""

import functools
from importlib.util import find_spec
from typing import TYPE_CHECKING

from .. import settings
from ..overlay.hook import current_plan
from .failures import tolerated, warn_if_asked_for
from .loaded import dsl_objects
from .store.entries import Entries
from .store.folders import Folders

if TYPE_CHECKING:
    from .store.remote import Remote


def open_entries(*, no_cache: bool = False) -> tuple[Entries, str | None]:
    """Also says why there is nothing to search, if so."""
    folders: Folders | None = None
    why_not: str | None = "the cache failed"
    with tolerated():
        folders, why_not = _folders(no_cache)
    if folders is None and Folders.mirror:
        folders = Folders(is_on=False)
    return Entries(folders), why_not


def _folders(no_cache: bool) -> tuple[Folders | None, str | None]:
    try:
        if settings.CACHE.get() == settings.OFF:
            return None, "the cache is disabled"
        if why_not := why_the_fix_is_off():
            return None, why_not
        if no_cache or any(dsl.envar.no_cache or dsl.envar.disable_file_caching for dsl in dsl_objects()):
            return None, "one of NVIDIA's switches disables caching"
        folders = chosen_folders()
    except settings.SettingError as error:
        warn_if_asked_for(f"the compile cache is disabled: {error}")
        return None, str(error)
    for problem in folders.problems:
        warn_if_asked_for(problem)
    return (folders, None) if folders.has_any() else (None, folders.problems[0])


def why_the_fix_is_off() -> str | None:
    plan = current_plan()
    if plan and any(fix.name == "compile-cache" for fix in plan.in_effect()):
        return None
    reason = plan and plan.reasons.get("compile-cache")
    return f"the fix compile-cache is disabled{f', as {reason}' if reason else ''}"


def nvidias_switch() -> str | None:
    """The variable that turns caching off, for a process that may not have imported the DSL."""
    return next((each.name for each in (settings.NO_CACHE, settings.DISABLE_FILE_CACHING) if each.get()), None)


def chosen_folders() -> Folders:
    """A remote that cannot be used is one of their problems, and leaves the directories in use."""
    folders = Folders()
    if url := settings.CACHE_REMOTE.text():
        try:
            folders.may_upload = not settings.CACHE_REMOTE_READ_ONLY.get()
            folders.remote = _remote_at(url)
        except settings.SettingError as error:
            folders.problems.append(str(error))
    return folders


@functools.cache
def _remote_at(url: str) -> "Remote":
    from .store.remote import Remote

    remote = Remote(url)
    if not find_spec(remote.kind.LIBRARY):
        from ..wheels import installer

        raise settings.SettingError(
            f"the remote cache {remote.name} is not used, as it needs the extra "
            f"cutlass-dsl-fixed[{remote.kind.EXTRA}]. Run: {installer.add(remote.kind.LIBRARY)}"
        )
    return remote
