"""The code and the source of a jit function. The DSL's preprocessor replaces that code when the function first runs."""

import contextlib
import linecache
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import CodeType
from typing import Any, NamedTuple

from ..upstream.source_code import code_in

# Where the fix edited-source keeps the lines that a function's file had when it was imported.
KEPT = "_kept_sources"
# Where the direct level keeps the calls that it can repeat, or notes that it could not record one.
KNOWN_CALLS, ALWAYS_TRACED = "_dsl_known_calls", "_dsl_always_traced"
# What the DSL and our fixes note on a function as they go.
PROGRESS = ("_dsl_", "_preprocessed", "_original_code", "_decorator_location", "__pyir_", "set_name_prefix", KEPT)

Around = Callable[[], contextlib.AbstractContextManager[None]]


class _Original(NamedTuple):
    code: CodeType
    lines: list[str]
    rewritten: Any  # A weak reference, which takes this entry away.


_originals: dict[int, _Original] = {}  # By the id of the rewritten code.
_around_the_preprocessor: ContextVar[Around] = ContextVar("around", default=contextlib.nullcontext)


def remember(function: Any, rewritten: Any) -> None:
    """Before the DSL gives `function` the code of `rewritten`."""
    if code := getattr(getattr(rewritten, "__func__", rewritten), "__code__", None):
        key, forget = id(code), _originals.pop
        _originals[key] = _Original(function.__code__, _lines_now(function), weakref.ref(code, lambda _: forget(key)))


@contextlib.contextmanager
def preprocessing_within(around: Around) -> Iterator[None]:
    token = _around_the_preprocessor.set(around)
    try:
        yield
    finally:
        _around_the_preprocessor.reset(token)


def preprocessing() -> contextlib.AbstractContextManager[None]:
    """The preprocessor runs only once in a process, so a recording of a trace must leave it out."""
    return _around_the_preprocessor.get()()


def was_preprocessed(function: Any) -> bool:
    return id(function.__code__) in _originals


def code_before_preprocessing(code: CodeType) -> CodeType:
    original = _originals.get(id(code))
    return original.code if original else code


def original_code(function: Any) -> CodeType:
    return code_before_preprocessing(function.__code__)


def dsl_of(function: Any) -> type | None:
    """The class of the DSL whose decorator the function has."""
    notes = vars(function)
    return type(notes["_dsl_object"]) if "_dsl_object" in notes else notes.get("_dsl_cls")


def length_of(function: Any) -> int:
    """In lines, up to the last that its code names. `inspect` would tokenize, which takes longer than the trace."""
    code = original_code(function)
    return max(line or 0 for each in code_in(code) for _, _, line in each.co_lines()) - code.co_firstlineno + 1


def source_of(function: Any, length: int) -> str:
    """What the preprocessor read or will read. After an edit of the file, that may not be what Python compiled.

    length: what `length_of` once gave. The lines that follow those count while they are indented.
    """
    lines, first = _place_of(function)
    end = first + length
    for number in range(end, len(lines)):
        if not _is_blank(lines[number]):
            if _indentation(lines[number]) <= _indentation(lines[first]):
                break
            end = number + 1
    return "".join(lines[first:end])


def _place_of(function: Any) -> tuple[list[str], int]:
    if original := _originals.get(id(function.__code__)):
        return original.lines, original.code.co_firstlineno - 1
    return _lines_now(function), function.__code__.co_firstlineno - 1


def _lines_now(function: Any) -> list[str]:
    if kept := getattr(function, KEPT, None):
        lines: list[str] = kept[-1]
        return lines
    linecache.checkcache(function.__code__.co_filename)
    return linecache.getlines(function.__code__.co_filename, function.__globals__)


def _is_blank(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
