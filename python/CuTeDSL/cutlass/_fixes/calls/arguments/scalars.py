"""Passing a number in the type that was compiled."""

import ctypes
import math
from collections.abc import Callable
from ctypes import addressof, c_void_p
from typing import Any

from cutlass_dsl_fixed.signature.describing import adapter_of, comparable
from cutlass_dsl_fixed.signature.parameters import Scalar

from .mismatch import ScalarMismatchError, in_words

# Gets an argument, and a list for what must live until the call ends. Gives the addresses that the call takes.
Packer = Callable[[Any, list[Any]], list[Any]]


def dtype_named(name: str) -> Any:
    from cutlass.base_dsl import typing

    return getattr(typing, name, None)


def scalar_packer(part: Scalar, left_to_the_dsl: Packer) -> Packer:
    """It is cheaper than the DSL's own way, which pays for the checks."""
    if (dtype := dtype_named(part.dtype)) is None:
        return left_to_the_dsl
    python_type, c_type, least, most = _representation(dtype)

    def pack(value: Any, kept: list[Any]) -> Any:
        number = value.value if type(value) is dtype else value
        if type(number) is python_type and least <= number <= most:
            if c_type is None:
                return (dtype(number) if number is value else value).__c_pointers__()
            cell = c_type(number)
            pointer: Any = c_void_p(addressof(cell))
            pointer.target = cell
            return [pointer]
        if type(value) is not dtype:
            if (number := number_in(value)) is None:
                return left_to_the_dsl(_unless_plain(part, value), kept)
            value = dtype(fitted(part, number))
        kept.append(value)
        return value.__c_pointers__()

    return pack


def _representation(dtype: Any) -> tuple[Any, Any, float, float]:
    """A Python type, the C type if there is one, and the range in which a number needs no second look."""
    if dtype.width == 1:
        return bool, ctypes.c_bool, 0, 1
    if dtype.is_integer:
        return int, getattr(ctypes, f"c_{'int' if dtype.signed else 'uint'}{dtype.width}", None), dtype.min, dtype.max
    if dtype.__name__ == "Float32":
        return float, ctypes.c_float, -3e38, 3e38
    return float, ctypes.c_double if dtype.width == 64 else None, -math.inf, math.inf


def number_in(value: Any) -> Any:
    number = value if type(value) in (float, int) else comparable(value)
    return number if isinstance(number, int | float) else None


def fitted(part: Scalar, number: float) -> float:
    dtype = dtype_named(part.dtype)
    if not (dtype and dtype.is_integer and dtype.width > 1):
        return number
    # Bits that fit are let through whatever their sign, since masks and seeds are passed that way.
    if -(1 << dtype.width - 1) <= number < 1 << dtype.width and (part.truncates or number == int(number)):
        return int(number)
    way_out = "Annotate the parameter with a type that can, such as cutlass.Int64 or cutlass.Float64."
    raise ScalarMismatchError(part.name, f"as {part.dtype}", f"{number}, which that cannot hold", way_out)


def _unless_plain(part: Scalar, value: Any) -> Any:
    """An object that has its own way to be passed, such as a stream for an integer, answers for itself."""
    is_plain = isinstance(value, tuple | list) or hasattr(value, "__dlpack__") or hasattr(value, "_dlpack_data")
    if is_plain or not (hasattr(value, "__c_pointers__") or adapter_of(value)):
        raise ScalarMismatchError(part.name, f"as {part.dtype}", in_words(value))
    return value
