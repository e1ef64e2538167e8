"""The compile cache. cached_compile.py has its steps, which the fix compile-cache calls."""


def is_in_use() -> bool:
    """Whether the settings ask for the cache, and allow it."""
    from .folders import Folders
    from .settings import CacheSettingError, is_on

    try:
        return is_on() and bool(Folders().readable)
    except CacheSettingError:
        return False


def problems(*, check: bool) -> list[str]:
    """What `doctor` reports. With `check`, it tries to write."""
    from .folders import Folders
    from .settings import LAYERS_VARIABLE, CacheSettingError, is_on

    try:
        if not is_on():
            return []
        folders = Folders()
    except CacheSettingError as error:
        return [str(error)]
    if check and folders.own:
        try:
            folders.own.try_a_write()
        except OSError as error:
            return [
                *folders.problems,
                f"cannot write the cache in {folders.own.folder} ({error.strerror}). Set CUTE_DSL_CACHE_DIR to a "
                f"folder that this machine can write, and name a read-only one in {LAYERS_VARIABLE}.",
            ]
    return folders.problems
