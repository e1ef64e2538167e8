"""What an export returned, as the arguments of a compile and the parameters of a C function."""

import functools
import inspect
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...cabi.c_parameters import Parameter, UnsupportedError, c_kind
from ..errors import BuildError
from .capturing import LibraryOptions
from .image_options import compiler_and_keywords
from .presets import as_annotated, is_constexpr, preset_of, with_typed_fields, without_default_fields
from .spec import Export
from .tvm_ffi_parameters import tvm_ffi_parameter


@dataclass(frozen=True)
class Argument:
    """An argument that the compiled code reads at run time."""

    parameter: Parameter
    is_keyword: bool = False
    # The bytes of each value that the code reads, where a default or a partial gives the whole argument.
    preset: tuple[bytes, ...] | None = None
    # For each value that the code reads, the bytes of its field's default, or None where the C caller passes it.
    field_defaults: tuple[bytes | None, ...] = ()


class _Value(NamedTuple):
    parameter: inspect.Parameter
    written: Any  # As the export returned it.
    example: Any  # As it was compiled, with the numbers in its fields converted to their annotated types.
    is_given: bool  # By the export itself, and not by a default or a partial.


class Call:
    def __init__(self, returned: Any) -> None:
        kinds = (object, tuple | list, Mapping)
        if not (
            isinstance(returned, tuple | list) and len(returned) in (2, 3) and all(map(isinstance, returned, kinds))
        ):
            raise BuildError(
                "the export must return (function, tuple of arguments), with a dict of keyword arguments "
                "as a third item if there are any, or None"
            )
        function, given, keywords = returned[0], returned[1], returned[2] if len(returned) == 3 else {}
        keywords = dict(keywords)
        self._library = keywords.pop("options") if isinstance(keywords.get("options"), LibraryOptions) else None
        self._given, self._given_keywords = len(given), set(keywords)
        self._arguments, self._keywords = tuple(given), keywords
        while isinstance(function, functools.partial):
            self._arguments, self._keywords = (*function.args, *self._arguments), function.keywords | self._keywords
            function = function.func
        self._function = function
        self._parameters = inspect.signature(function).parameters
        # cute.compile would take another keyword for an option of its own.
        if unknown := self._keywords.keys() - self._parameters.keys():
            raise BuildError(f"the function has no parameter {', '.join(sorted(map(str, unknown)))}")

    def compile(self, options: str, export: Export) -> Any:
        compiler, for_the_compiler = compiler_and_keywords(options, self._library)
        constants = {name for name, each in self._parameters.items() if is_constexpr(each.annotation)}

        def example(name: str, value: Any) -> Any:
            return value if name in constants else with_typed_fields(value)

        arguments = map(example, itertools.chain(self._parameters, itertools.repeat("")), self._arguments)
        keywords = {name: example(name, value) for name, value in self._keywords.items()}
        keywords |= {**for_the_compiler, "no_jit_engine": True}
        return export.call_from_its_line(compiler, self._function, *arguments, **keywords)

    def _values(self, compiled: Any) -> Iterator[_Value]:
        """For each parameter that is not Constexpr."""
        signature, function = compiled.execution_args.original_signature, self._function
        owner = () if inspect.isfunction(function) else (getattr(function, "__self__", function),)
        positional = [*owner, *self._arguments]
        written = signature.bind(*positional, **self._keywords).arguments
        given = {*list(signature.parameters)[len(positional) - self._given : len(positional)], *self._given_keywords}
        for name, each in compiled.execution_args.signature.parameters.items():
            if name in written:
                yield _Value(each, written[name], with_typed_fields(written[name]), name in given)
            else:
                yield _Value(each, each.default, each.default, False)

    def c_arguments(self, compiled: Any) -> list[Argument]:
        from cutlass.cutlass_dsl.cutlass import is_cute_algebra_type

        arguments = []
        for parameter, written, example, is_given in self._values(compiled):
            try:
                kind = c_kind(parameter, example)
            except UnsupportedError as error:
                raise BuildError(str(error)) from None
            if kind is None:
                continue
            value = as_annotated(example, parameter.annotation)
            is_adapted = not is_cute_algebra_type(parameter.annotation)
            default = None if is_given else preset_of(kind, value, is_adapted=is_adapted)
            passed, presets = without_default_fields(kind, written)
            is_keyword = parameter.name in self._keywords
            arguments.append(Argument(Parameter(parameter.name, passed), is_keyword, default, tuple(presets)))
        return arguments

    def tvm_ffi_arguments(self, compiled: Any) -> list[Argument]:
        """A caller passes these by position, Nones too. They are never declared in C, so they need no C type."""
        arguments = []
        for parameter, _, example, _ in self._values(compiled):
            if not getattr(example, "use_tvm_ffi_env_stream", False):
                arguments.append(Argument(tvm_ffi_parameter(parameter, example), parameter.name in self._keywords))
        return arguments
