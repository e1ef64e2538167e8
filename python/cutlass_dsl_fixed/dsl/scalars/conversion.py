"""From an argument of a compile, a function that gives that of a call the same scalar types."""

import dataclasses
import numbers
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import user_error
from .packing import PackedSequence, representation, stream_packer

Converter = Callable[[Any], Any]


def converter_for(name: str, example: Any, annotation: Any = None) -> Converter | None:
    """None where the example holds no scalar."""
    from cutlass.base_dsl.runtime.jit_arg_adapters import DefaultDataclassAdapter, JitArgAdapterRegistry

    if dtype := _compiled_type(example, annotation):
        return _for_a_scalar(name, dtype, truncates=dtype is annotation)
    if hasattr(example, "__c_pointers__"):
        return None
    if isinstance(example, tuple | list):
        # The DSL passes no Python number that is in a named tuple.
        items = [None if hasattr(example, "_make") and isinstance(each, int | float) else each for each in example]
        parts = [converter_for(f"{name}[{i}]", each) for i, each in enumerate(items)]
        return _for_a_sequence(name, with_streams(parts, items))
    is_dataclass = dataclasses.is_dataclass(example) and not isinstance(example, type)
    if is_dataclass and JitArgAdapterRegistry.get_registered_adapter(example) is DefaultDataclassAdapter:
        return _for_a_dataclass(name, example)
    return None


def with_streams(converters: list[Converter | None], examples: Sequence[Any]) -> list[Converter | None]:
    pairs = zip(converters, examples, strict=False)
    return [convert or stream_packer(example) for convert, example in pairs] if any(converters) else converters


def _compiled_type(example: Any, annotation: Any) -> Any:
    from cutlass.base_dsl.typing import Boolean, Float32, Int32, Int64, Numeric, NumericMeta

    if isinstance(annotation, NumericMeta) and not annotation.is_abstract:
        return annotation
    if isinstance(example, Numeric):
        return example.dtype
    if type(example).__name__ == "SymInt":
        return Int32 if example.width == 32 else Int64
    return {bool: Boolean, int: Int32, float: Float32}.get(type(example))


def _for_a_sequence(name: str, parts: list[Converter | None]) -> Converter | None:
    def convert(values: Any) -> Any:
        if not isinstance(values, (tuple, list)) or len(values) != len(parts):
            return _left_to_the_dsl(name, values, f"a sequence of {len(parts)}")
        converted = [part(value) if part else value for part, value in zip(parts, values, strict=False)]
        if all([each is None or hasattr(each, "__c_pointers__") for each in converted]):
            return PackedSequence(converted)
        return values._make(converted) if hasattr(values, "_make") else converted

    return convert if any(parts) else None


def _for_a_dataclass(name: str, example: Any) -> Converter | None:
    """The DSL passes its fields as it does the items of a list."""
    from cutlass.base_dsl.utils.tree_utils import is_constexpr_field

    fields = [each for each in dataclasses.fields(example) if not is_constexpr_field(each, example)]
    parts = [converter_for(f"{name}.{each.name}", getattr(example, each.name), each.type) for each in fields]
    kind, names = type(example), [each.name for each in fields]
    convert = _for_a_sequence(name, with_streams(parts, [getattr(example, each) for each in names]))
    if not convert:
        return None
    return lambda value: convert([getattr(value, each) for each in names]) if type(value) is kind else value


def _for_a_scalar(name: str, dtype: Any, *, truncates: bool) -> Converter:
    python_type, packed, least, most = representation(dtype)
    unpacked = None if packed is dtype else dtype

    def convert(value: Any) -> Any:
        number = value.value if type(value) is unpacked else value
        if type(number) is python_type and least <= number <= most:
            return packed(number)
        return value if type(value) is dtype else _converted(name, value, dtype, truncates)

    return convert


def _converted(name: str, value: Any, dtype: Any, truncates: bool) -> Any:
    number = value if type(value) in (float, int) else _number_in(value)
    if number is None:
        return _left_to_the_dsl(name, value, dtype.__name__)
    if dtype.is_integer and dtype.width > 1:
        # Bits that fit are let through whatever their sign, since masks and seeds are passed that way.
        fits = -(1 << dtype.width - 1) <= number < 1 << dtype.width
        if not (fits and (truncates or number == int(number))):
            raise user_error(
                f"argument `{name}` is {number}, which the {dtype.__name__} that it was compiled as cannot hold. "
                "Annotate the parameter with a type that can, such as cutlass.Int64 or cutlass.Float64."
            )
        number = int(number)
    return dtype(number)


def _number_in(value: Any) -> Any:
    from cutlass.base_dsl.typing import Numeric

    value = value.value if isinstance(value, Numeric) else value
    if isinstance(value, numbers.Integral) or type(value).__name__ in ("bool", "bool_"):  # NumPy's is no number.
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None


def _left_to_the_dsl(name: str, value: Any, compiled_as: str) -> Any:
    """An object that has its own way to be passed, such as a stream for an integer, answers for itself."""
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry

    is_plain = isinstance(value, tuple | list) or _number_in(value) is not None or hasattr(value, "__dlpack__")
    if is_plain or not (hasattr(value, "__c_pointers__") or JitArgAdapterRegistry.get_registered_adapter(value)):
        given = type(value).__name__ + (f" of {len(value)}" if isinstance(value, tuple | list) else "")
        raise user_error(f"argument `{name}` was compiled as {compiled_as}, and cannot be given {given}.")
    return value
