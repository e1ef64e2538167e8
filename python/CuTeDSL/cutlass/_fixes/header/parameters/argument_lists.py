"""The three lists of text in which the DSL keeps a function's C arguments, made one parameter at a time."""

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from cutlass_dsl_fixed.cabi.c_parameters import Kind, Parameter, Struct, TensorList, UnsupportedError, c_kind
from cutlass_dsl_fixed.cabi.c_text import CParameter, TypeNamer
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

# C parameters, the addresses that go into the packed call, and type declarations.
Lists = tuple[list[str], list[str], list[str]]


class Declaration(str):
    """A C parameter's text, with the identifiers that it brings into the header."""

    identifiers: list[str]


class HeaderArgument:
    """One argument of a compile. `lists` is the DSL's own declaration of it, unless a fix assigns another."""

    def __init__(self, parameter: inspect.Parameter, value: Any, generate: Callable[[Any, Any, Any], Lists]) -> None:
        self._parameter, self._value, self._generate = parameter, value, generate
        self.described: Parameter | None = None
        try:
            kind = c_kind(parameter, value)
        except UnsupportedError as error:
            try:
                _ = self.lists  # A later release may know more types.
            except Exception:
                raise user_error(str(error)) from None
            return
        if kind:
            self.described = Parameter(parameter.name, kind)
        else:
            self.lists = [], [], []

    @functools.cached_property
    def lists(self) -> Lists:
        signature = inspect.Signature([self._parameter])
        alone = SimpleNamespace(signature=signature, get_rectified_args=lambda *_: [self._value])
        return self._generate(alone, (self._value,), {})


def type_namer(prefix: str) -> TypeNamer:
    def type_name(kind: Kind, name: str) -> str:
        word = {TensorList: "TensorList", Struct: "Struct"}.get(type(kind), "Tensor")
        return f"{prefix}_{word}_{name}_t"

    return type_name


def lists_of(parameter: CParameter) -> Lists:
    declaration = Declaration(parameter.declaration)
    declaration.identifiers = parameter.identifiers
    return [declaration], parameter.addresses(), list(parameter.types.values())
