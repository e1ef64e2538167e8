"""Which directories a compile may use, by our settings and NVIDIA's."""

from .. import settings
from .failures import warn_if_asked_for
from .loaded import dsl_objects
from .store.entries import Entries
from .store.folders import Folders


def open_entries(*, no_cache: bool = False) -> tuple[Entries, str | None]:
    """Also says why there is nothing to search, if so."""
    folders, why_not = _folders(no_cache)
    if folders is None and Folders.mirror:
        folders = Folders(is_on=False)
    return Entries(folders), why_not


def _folders(no_cache: bool) -> tuple[Folders | None, str | None]:
    try:
        if settings.CACHE.get() == settings.OFF:
            return None, "the cache is off"
        if no_cache or any(dsl.envar.no_cache or dsl.envar.disable_file_caching for dsl in dsl_objects()):
            return None, "one of NVIDIA's switches turns caching off"
        folders = Folders()
    except settings.SettingError as error:
        warn_if_asked_for(f"the compile cache is off: {error}")
        return None, str(error)
    for problem in folders.problems:
        warn_if_asked_for(problem)
    return (folders, None) if folders.readable else (None, folders.problems[0])
