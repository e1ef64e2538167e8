"""The three lists of text in which the DSL keeps a function's C arguments, made one parameter at a time."""

import functools
import inspect
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from ..upstream.dsl_errors import user_error
from .c_parameters import Kind, Parameter, Struct, TensorList
from .c_text import CParameter, TypeNamer
from .describing import UnsupportedError, describe

# C parameters, the addresses that go into the packed call, and type declarations.
Lists = tuple[list[str], list[str], list[str]]


class Declaration(str):
    """A C parameter's text, with the identifiers that it brings into the header."""

    identifiers: list[str]


class Argument:
    """One argument of a compile. `lists` is the DSL's own declaration of it, unless a fix assigns another."""

    def __init__(self, parameter: inspect.Parameter, value: Any, generate: Callable[[Any, Any, Any], Lists]) -> None:
        self._parameter, self._value, self._generate = parameter, value, generate
        self.described: Parameter | None = None
        try:
            kind = describe(parameter, value)
        except UnsupportedError as error:
            try:
                self.lists = self._upstream_lists()  # A later release may know more types.
            except Exception:
                raise user_error(str(error)) from None
        else:
            if kind:
                self.described = Parameter(parameter.name, kind)
            else:
                self.lists = [], [], []

    @functools.cached_property
    def lists(self) -> Lists:
        return self._upstream_lists()

    def _upstream_lists(self) -> Lists:
        alone = SimpleNamespace(
            signature=inspect.Signature([self._parameter]), get_rectified_args=lambda *_: [self._value]
        )
        return self._generate(alone, (self._value,), {})


def arguments_of(
    generate: Callable[[Any, Any, Any], Lists], execution_args: Any, args: Any, kwargs: Any
) -> list[Argument]:
    pairs = zip(
        execution_args.signature.parameters.values(), execution_args.get_rectified_args(args, kwargs), strict=False
    )
    return [Argument(parameter, value, generate) for parameter, value in pairs]


def type_namer(prefix: str) -> TypeNamer:
    def type_name(kind: Kind, name: str) -> str:
        word = {TensorList: "TensorList", Struct: "Struct"}.get(type(kind), "Tensor")
        return f"{prefix}_{word}_{name}_t"

    return type_name


def lists_of(parameter: CParameter) -> Lists:
    declaration = Declaration(parameter.declaration)
    declaration.identifiers = parameter.identifiers
    return [declaration], parameter.addresses(), list(parameter.types.values())


def joined(parts: Iterable[Lists]) -> Lists:
    whole: Lists = [], [], []
    for part in parts:
        for collected, more in zip(whole, part, strict=True):
            collected += more
    return whole
