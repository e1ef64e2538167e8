"""Describing what other libraries have put in the DSL."""

import os
import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ...upstream import ownership
from ...upstream.patches import Patch
from ...upstream.source_code import code_in
from .. import jit_functions
from . import code_objects, steps
from .fingerprint import Fingerprint

# Some of the code in these runs before the trace or after it, where no recorder sees what a patch reads.
_OUTSIDE_THE_TRACE = re.compile(r"preprocessor|compile|tvm_ffi|pipeline|env_manager|base_dsl\.dsl\b")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]+")


def describe(fingerprint: Fingerprint, change: Patch) -> None:
    first = len(fingerprint.functions)
    fingerprint.describe(tuple(change))
    if _OUTSIDE_THE_TRACE.search(f"{change.place}.{change.name}"):
        describe_all_that_could_run(fingerprint, first)


def describe_all_that_could_run(fingerprint: Fingerprint, first: int) -> None:
    """The fingerprint's functions from the number `first` on, and those that they lead to."""
    done: set[steps.Step] = set()
    while first < len(fingerprint.functions):
        for step in _steps_of(fingerprint, fingerprint.functions[first]):
            if step not in done:
                done.add(step)
                steps.describe(fingerprint, step)
        first += 1


def _steps_of(fingerprint: Fingerprint, function: Any) -> Iterator[steps.Step]:
    scope = function.__globals__
    codes = code_in(jit_functions.original_code(function))
    words = sorted({word for code in codes for word in code_objects.words_of(code)})
    names = [name for code in codes for name in code_objects.globals_named_by(code)]
    yield steps.RUN, fingerprint.numbers[id(function)], 0
    yield from ((steps.GLOBAL, fingerprint.scope_numbers[id(scope)], name) for name in names)
    modules = [scope.get(name) for name in names]
    for module in modules:
        if isinstance(module, ModuleType) and ownership.of_namespace(vars(module)) is ownership.USER:
            for word in filter(vars(module).__contains__, words):
                yield steps.ATTRIBUTE, fingerprint.numbers[id(module)], word
                modules += [] if any(each is vars(module)[word] for each in modules) else [vars(module)[word]]
    if any(each is os or each is os.environ or each is os.getenv for each in modules):
        yield from ((steps.ENVIRONMENT, word) for word in words if _VARIABLE.fullmatch(word))
