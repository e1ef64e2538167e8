"""Telling the run-time values among a host function's arguments from its constants."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

# Gets a part of an argument that is no constant, and whether that is only an example of a number, a handle or an array.
Replace = Callable[[Any, bool], Any]


def without_example_values(function: Any, args: Iterable[Any], sig: inspect.Signature, replace: Replace) -> list[Any]:
    from cutlass.base_dsl.runtime.jit_arg_adapters import is_argument_constexpr

    return [
        argument
        if is_argument_constexpr(argument, parameter.annotation, parameter.name, index, function)
        else _replaced(argument, replace, parameter.annotation)
        for index, (parameter, argument) in enumerate(zip(sig.parameters.values(), args, strict=False))
    ]


def _replaced(value: Any, replace: Replace, annotation: Any) -> Any:
    from cutlass import Numeric

    kind = type(value)
    if kind is tuple or kind is list:
        return kind(_replaced(each, replace, annotation) for each in value)
    if kind in (bool, int, float):
        from cutlass.cutlass_dsl import is_cute_algebra_type

        # In a cute.Shape, only the DSL's own numbers are run-time values.
        return value if is_cute_algebra_type(annotation) else replace(value, True)
    package = kind.__module__.partition(".")[0]
    is_an_array = package in ("numpy", "torch") and hasattr(kind, "__dlpack__")
    is_a_handle = package == "cuda" and hasattr(kind, "getPtr")
    return replace(value, is_an_array or is_a_handle or issubclass(kind, Numeric))
