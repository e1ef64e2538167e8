"""All that the output of the DSL's preprocessor depends on, but for the globals that it looks up."""

import functools
import importlib.util
import inspect
import linecache
import sys
from types import FunctionType
from typing import Any

from ... import __version__
from ...overlay.hook import current_plan
from ...settings import NO_COLOR
from ...upstream import rewriting, snapshot, source_code
from ...upstream.patches import patches_in
from ..digests import digest_of, digest_of_the_code
from ..loaded import release

# Modules whose patches to the preprocessor are known to depend on nothing but their own text.
_PURE_PATCHES = ("quack.dsl.mixed_constexpr_if",)


def key_of(preprocessor: Any, function: Any) -> str | None:
    """None where the output must be made anew. Call it where the preprocessor would read the source."""
    plan, patches = current_plan(), _patches(preprocessor)
    if not plan or patches is None or type(function) is not FunctionType or hasattr(function, "__wrapped__"):
        return None
    fixes = [fix.module for fix in plan.in_effect()]
    joining = sys.modules["cutlass._fixes.compile"]
    tools = digest_of_the_code(sys.modules[rewriting.PREPROCESSOR], rewriting, source_code, joining, *fixes)
    file, code = inspect.getsourcefile(function), function.__code__
    if not (tools and file):
        return None
    linecache.checkcache(file)
    if not (lines := linecache.getlines(file, function.__globals__)):
        return None
    place = file, code.co_firstlineno, code.co_name, function.__name__, code.co_freevars
    python = importlib.util.MAGIC_NUMBER, sys.version, sys.flags.optimize, sorted(sys._xoptions)
    # An error that is raised only if the trace reaches it is stored with its text, colours and all.
    settings = preprocessor.client_module_name, release(), __version__, tools, patches, NO_COLOR.get()
    return digest_of([_digest_of_a_text(tuple(lines)), ascii((place, python, settings)).encode()])


def _patches(preprocessor: Any) -> list[tuple[str, str, str]] | None:
    """What other libraries have changed in the preprocessor. None if that could do anything."""
    home = sys.modules[rewriting.PREPROCESSOR]
    if type(preprocessor) is not home.DSLPreprocessor:  # As for PyIR.
        return None
    if any(map(callable, vars(preprocessor).values())):
        return None
    found, originals = [], [each.copy for each in snapshot.copy_of(home, home.__name__)]
    for _, name, value in sorted(patches_in(home), key=lambda patch: patch.name):
        # Nothing reaches a new name, unless the base class has it or looks for it.
        if not (name.startswith(("visit", "generic_visit")) or any(name in each for each in originals)):
            continue
        module = value.__globals__.get("__name__") if type(value) is FunctionType else None
        if module not in _PURE_PATCHES or not (text := digest_of_the_code(sys.modules[module])):
            return None
        # What it calls in turn must be the function that it replaced, and not a third library's.
        inner = {id(cell.cell_contents) for cell in value.__closure__ or ()}
        if inner.difference(*(map(id, each.values()) for each in originals)):
            return None
        found.append((name, value.__code__.co_name, text))
    return found


@functools.lru_cache(maxsize=16)
def _digest_of_a_text(lines: tuple[str, ...]) -> bytes:
    return digest_of(["".join(lines).encode(errors="surrogatepass")]).encode()
