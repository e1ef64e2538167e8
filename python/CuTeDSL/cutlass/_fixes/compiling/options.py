"""An option object given as options= is dropped in silence, and so is cute.compile[...] beside a string or before a
second pair of brackets.

This joins the options from all those places. Each is honoured, or refused by name.
"""

import copy
import functools
import shlex
from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

CHANGES_RESULTS = True

# The options that hold lists, and what separates their items.
_SEPARATORS = {"PtxasOptions": " ", "ExtraCompilerOpts": " ", "LinkLibraries": ","}
_LISTS_BY_FLAG = {"--ptxas-options": "PtxasOptions", "--link-libraries": "LinkLibraries"}


@wraps("cutlass.base_dsl.compiler:_parse_compile_options_from_str")
def join_repeated_lists(options: str, *, original: Original) -> Any:
    """The DSL's parser keeps the last of each flag."""
    from cutlass.base_dsl import compiler

    parsed = original(options)
    for flag, kind in _LISTS_BY_FLAG.items():
        if options and options.count(flag) > 1:
            lists = dict.fromkeys(value for each, value in _flags_in(options) if each == flag and value)
            parsed.options[getattr(compiler, kind)].value = _SEPARATORS[kind].join(lists)
    return parsed


def _flags_in(text: str) -> Iterator[tuple[str, str]]:
    """Each with its value if that is a list, whose items may themselves look like flags."""
    words = iter(shlex.split(text))
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag.startswith("--"):
            yield flag, next(words, "") if flag in _LISTS_BY_FLAG and not has_value else value


@wraps("cutlass.base_dsl.compiler:CompileCallable.__getitem__")
def keep_earlier_brackets(self: Any, options: Any, *, original: Original) -> Any:
    chosen = original(self, options)
    chosen._options_as_given = [*_in_brackets(self), *_as_objects(options)]
    return chosen


@step(targets.COMPILE)
def join_all_options(compilation: Compilation) -> None:
    compilation.compiler = _with_all_options(compilation.compiler, compilation.keywords)


@wraps("cutlass.base_dsl.compiler:CompileCallable.compile_to", since="4.9.0")
def join_all_options_of_a_partial_compile(self: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    compiler = _with_all_options(self, kwargs)
    return original(compiler, *args, **kwargs)


def _with_all_options(compiler: Any, keywords: dict[str, Any]) -> Any:
    """A `cute.compile` that holds them all. It takes `options` out of the keywords, unless the DSL can handle that."""
    from cutlass.base_dsl.compiler import CompileOptions, _parse_compile_options_from_str

    in_brackets, given = _in_brackets(compiler), keywords.get("options")
    if not in_brackets and (not given or isinstance(given, str)):
        return compiler
    if given and isinstance(given, str):
        joined = _parse_compile_options_from_str(given)
        others = _chosen_in(joined, tuple(flag[2:] for flag, _ in _flags_in(given)))
    elif isinstance(given, CompileOptions):
        joined, others = copy.deepcopy(given), _chosen_in(given)
    else:
        joined, others = copy.deepcopy(compiler._compile_options), _as_objects(given or ())
    joined.options.update(_one_of_each([*in_brackets, *others]))
    compiler = copy.copy(compiler)
    compiler._compile_options, compiler._options_as_given = joined, None
    keywords.pop("options", None)
    return compiler


def _in_brackets(compile_callable: Any) -> list[Any]:
    return getattr(compile_callable, "_options_as_given", None) or _chosen_in(compile_callable._compile_options)


def _chosen_in(options: Any, flags: tuple[str, ...] = ()) -> list[Any]:
    """Those that differ from the default, or whose flag was given, in full or cut short."""
    defaults = _defaults()
    return [
        option
        for kind, option in options.options.items()
        if option.value != defaults.get(kind)
        or (getattr(kind, "_cli_flag", getattr(kind, "option_name", "")) or "").startswith(flags)
    ]


@functools.cache
def _defaults() -> dict[type, Any]:
    from cutlass.base_dsl.compiler import CompileOptions

    return {kind: option.value for kind, option in CompileOptions().options.items()}


def _as_objects(given: Any) -> list[Any]:
    """The DSL turns a flag's class into an object, and refuses by name what is no option."""
    from cutlass.base_dsl.compiler import CompileCallable

    if isinstance(given, tuple | list):
        return [option for each in given for option in _as_objects(each)]
    if given is None:
        return []
    return [CompileCallable(given)._compile_options.options[given if isinstance(given, type) else type(given)]]


def _one_of_each(options: list[Any]) -> dict[type, Any]:
    by_kind: dict[type, Any] = {}
    for option in options:
        kind = type(option)
        first = by_kind.setdefault(kind, copy.deepcopy(option))
        if first.value == option.value:
            continue
        if kind.__name__ not in _SEPARATORS:
            raise user_error(f"the option {kind.__name__} is given as {first.value!r} and {option.value!r}. Keep one.")
        lists = (each.value.strip("'") for each in (first, option))  # The DSL quotes what it takes from a string.
        first.value = _SEPARATORS[kind.__name__].join(filter(None, lists))
    return by_kind
