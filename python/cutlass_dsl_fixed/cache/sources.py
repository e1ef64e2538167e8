"""The code and the source of a jit function. The DSL's preprocessor replaces that code when the function first runs."""

import contextlib
import linecache
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import CodeType
from typing import Any, NamedTuple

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
    """In lines. By indentation, since `inspect` tokenizes, which would take longer than the trace."""
    lines, first = _place_of(function)
    block = _block(lines[first:])
    while block and _is_blank(block[-1]):
        block.pop()
    return len(block)


def source_of(function: Any, length: int) -> str:
    """What the preprocessor read or will read. After an edit of the file, that may not be what Python compiled.

    length: what `length_of` once gave. The text shows if the function has grown since.
    """
    lines, first = _place_of(function)
    end = first + length
    while end < len(lines) and _is_blank(lines[end]):
        end += 1
    has_grown = end < len(lines) and _indentation(lines[end]) > _indentation(lines[first])
    return "".join(lines[first : first + length]) + ("..." if has_grown else "")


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


def _block(lines: list[str]) -> list[str]:
    depth = _indentation(lines[0]) + 1 if lines else 0
    is_in_the_body = False
    for number, line in enumerate(lines):
        if line[:depth].isspace() or line.lstrip().startswith(("#", ")")):
            continue
        text = "".join(lines[:number])
        if is_in_the_body and not (text.count('"""') % 2 or text.count("'''") % 2):
            return lines[:number]
        is_in_the_body = is_in_the_body or line.lstrip().startswith("def ")
    return lines
