"""The code and the source of a jit function, which the DSL's preprocessor replaces when it first runs."""

import linecache
import weakref
from types import CodeType
from typing import Any

# Where the fix edited-source keeps the lines that a function's file had when it was imported.
KEPT = "_kept_sources"
# What the DSL and our fixes note on a function as they go.
PROGRESS = ("_dsl_", "_preprocessed", "_original_code", "_decorator_location", "__pyir_", "set_name_prefix", KEPT)

_before_preprocessing: weakref.WeakKeyDictionary[Any, tuple[CodeType, list[str]]] = weakref.WeakKeyDictionary()


def remember(function: Any) -> None:
    if hasattr(function, "__code__") and function not in _before_preprocessing:
        _before_preprocessing[function] = function.__code__, _lines_now(function)


def was_preprocessed(function: Any) -> bool:
    return function in _before_preprocessing


def original_code(function: Any) -> CodeType:
    code: CodeType = _before_preprocessing[function][0] if was_preprocessed(function) else function.__code__
    return code


def source_of(function: Any) -> str:
    """What the preprocessor read or will read. After an edit of the file, that may not be what Python compiled."""
    code, lines = _before_preprocessing.get(function) or (function.__code__, _lines_now(function))
    block = _block(lines[code.co_firstlineno - 1 :])
    while block and block[-1].lstrip()[:1] in ("", "#"):
        block.pop()
    return "".join(block)


def _lines_now(function: Any) -> list[str]:
    if kept := getattr(function, KEPT, None):
        lines: list[str] = kept[-1]
        return lines
    linecache.checkcache(function.__code__.co_filename)
    return linecache.getlines(function.__code__.co_filename, function.__globals__)


def _block(lines: list[str]) -> list[str]:
    """By indentation, since `inspect` tokenizes, which would take longer than all else in a hit."""
    depth = len(lines[0]) - len(lines[0].lstrip()) + 1 if lines else 0
    is_in_the_body = False
    for number, line in enumerate(lines):
        if line[:depth].isspace() or line.lstrip().startswith(("#", ")")):
            continue
        text = "".join(lines[:number])
        if is_in_the_body and not (text.count('"""') % 2 or text.count("'''") % 2):
            return lines[:number]
        is_in_the_body = is_in_the_body or line.lstrip().startswith("def ")
    return lines
