"""A file that is edited after its import has its new text compiled, or that of whichever function is now on the same
line.

The DSL reads a function's source at the first call, which may be hours after the import. This keeps the lines of its
file when it is decorated. A function inside another is decorated late itself, so there the lines must compile to the
code that Python holds.
"""

import functools
import inspect
import linecache
import os
import time
import warnings
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.source_code import code_in, is_rewritten

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3395

# A file can be read some time before the DSL is imported, and a file server's clock can be behind.
_MARGIN_SECONDS = 120
_STARTED = time.time()
# By file name: each text that a decorator has seen there, oldest first.
_versions: dict[str, list[list[str]]] = {}


@step(targets.DECORATE)
def keep_the_source(function: Any) -> None:
    function = inspect.unwrap(function)
    if isinstance(function, FunctionType):
        file = function.__code__.co_filename
        linecache.checkcache(file)
        lines, versions = linecache.getlines(file, function.__globals__), _versions.setdefault(file, [])
        if lines and not (versions and (versions[-1] is lines or versions[-1] == lines)):
            versions.append(lines)
        if lines:
            vars(function).setdefault("_kept_sources", tuple(versions if _is_late(function) else versions[-1:]))


def _is_late(function: Any) -> bool:
    return "<locals>" in function.__qualname__


@wraps("cutlass.base_dsl.ast_preprocessor:DSLPreprocessor.transform")
def read_the_kept_source(self: Any, original_function: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    function = inspect.unwrap(original_function)
    if not hasattr(function, "_kept_sources"):
        return original(self, original_function, *args, **kwargs)
    file = function.__code__.co_filename
    before = linecache.cache.get(file)
    # An entry with no time is not checked against the disk.
    linecache.cache[file] = (0, None, _imported_lines(function), file)
    try:
        return original(self, original_function, *args, **kwargs)
    finally:
        linecache.cache.pop(file, None)
        if before:
            linecache.cache[file] = before


def _imported_lines(function: Any) -> list[str]:
    code = getattr(function, "_original_code", function.__code__)
    versions: tuple[list[str], ...] = function._kept_sources
    if not _may_have_changed_before_it_was_decorated(function):
        return versions[-1]
    for lines in reversed(versions):
        if code in _compiled("".join(lines)):
            return lines
    raise user_error(
        f"{code.co_filename} has changed since it was imported, and the source of `{function.__name__}` is lost. "
        "Restart the program, or reload the module."
    )


def _may_have_changed_before_it_was_decorated(function: Any) -> bool:
    # Other loaders, such as pytest's, change the code on its way in, so it cannot be compared.
    is_comparable = type(function.__globals__.get("__loader__")) is SourceFileLoader and not is_rewritten(function)
    file = function.__code__.co_filename
    if not (is_comparable and _is_late(function) and file == function.__globals__.get("__file__")):
        return False
    return os.path.exists(file) and os.stat(file).st_ctime > _STARTED - _MARGIN_SECONDS


@functools.lru_cache(maxsize=8)
def _compiled(source: str) -> list[CodeType]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The import has given them.
            return code_in(compile(source, "", "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return []
