"""From a compile's example arguments to their description, by the DSL's rules for passing each."""

import dataclasses
import enum
import inspect
import itertools
import numbers
import re
from collections.abc import Sequence
from typing import Any

from .arguments import is_dataclass, parts_of
from .parameters import C_TYPES, Constant, Described, Group, Opaque, Pointer, Scalar, Tensor

_MEMORY_TYPE = re.compile(r'!cute\.(?:ptr|memref)<\w+, \w+(?:, align<(\d+)>)?(?:, "\(([^()]*)\):\(([^()]*)\)")?>')
_DYNAMIC = re.compile(r"\?(?:\{(?:i(\d+))? ?(?:div=(\d+))?\})?")


class Describer:
    """Tells numbers, constants and groups from other objects. It does not look into those, and needs no MLIR."""

    def describe(self, parameter: inspect.Parameter, example: Any) -> Described:
        from cutlass.cutlass_dsl import is_cute_algebra_type

        return self.part(parameter.name, example, parameter.annotation, not is_cute_algebra_type(parameter.annotation))

    def part(self, name: str, example: Any, annotation: Any, is_adapted: bool) -> Described:
        """is_adapted: the DSL makes run-time values of Python's own here. In a named tuple or a shape it does not."""
        from cutlass.base_dsl.runtime.jit_arg_adapters import DefaultDataclassAdapter
        from cutlass.base_dsl.utils.tree_utils import is_constexpr_field

        if example is None or isinstance(example, type):
            return constant(name, example)
        if scalar := self.scalar(name, example, annotation, is_adapted):
            return scalar
        if (adapter := adapter_of(example, is_adapted)) is DefaultDataclassAdapter:
            parts = [
                constant(item.label(name), item.value)
                if is_constexpr_field(field, example)
                else self.part(item.label(name), item.value, item.annotation, True)
                for field, item in zip(dataclasses.fields(example), parts_of(example) or (), strict=True)
            ]
            return group(name, parts, [field.name for field in dataclasses.fields(example)])
        if type(example) in (tuple, list) or (not adapter and self.is_a_plain_sequence(example)):
            items = parts_of(example) or ()
            return group(name, [self.part(each.label(name), each.value, None, bool(adapter)) for each in items])
        return self.other(name, example, is_adapted)

    def scalar(self, name: str, example: Any, annotation: Any, is_adapted: bool) -> Scalar | None:
        from cutlass.base_dsl.typing import Numeric, NumericMeta

        if isinstance(annotation, NumericMeta) and not annotation.is_abstract:
            return number(name, annotation.__name__, truncates=True)
        if isinstance(example, Numeric):
            return number(name, example.dtype.__name__)
        if symbol := _symbol_of(example):
            return number(name, f"Int{example.width}", divisibility=example.divisibility, symbol=symbol)
        dtype = {bool: "Boolean", int: "Int32", float: "Float32"}.get(type(example))
        return number(name, dtype) if dtype and is_adapted else None

    def is_a_plain_sequence(self, example: Any) -> bool:
        passes_itself = hasattr(example, "__c_pointers__") or hasattr(example, "__get_mlir_types__")
        return isinstance(example, tuple | list) and not passes_itself

    def other(self, name: str, example: Any, is_adapted: bool) -> Described:
        return Opaque(name=name, count=0)


class HostDescriber(Describer):
    """Looks into other objects by the host function's parameter types, which the arguments take in order."""

    def __init__(self, types: Sequence[Any]) -> None:
        self._texts = [*map(str, types)]
        self.left = len(types)  # Negative if the arguments took too many.

    def _next_type(self) -> str:
        return self._texts[-self.left] if self.left > 0 else ""

    def scalar(self, name: str, example: Any, annotation: Any, is_adapted: bool) -> Scalar | None:
        is_an_address = self._next_type().startswith(("!cute.ptr", "!llvm.ptr"))
        scalar = None if is_an_address else super().scalar(name, example, annotation, is_adapted)
        self.left -= bool(scalar)
        return scalar

    def other(self, name: str, example: Any, is_adapted: bool) -> Described:
        from cutlass.base_dsl.typing import get_mlir_types
        from cutlass.cute import runtime, typing

        example = adapter(example) if (adapter := adapter_of(example, is_adapted)) else example
        example = example._arg if type(example) is runtime.TensorAdapter else example
        if isinstance(example, typing.Tensor | typing.Pointer) and (found := memory(name, example, self._next_type())):
            self.left -= 1
            return found
        start, count = len(self._texts) - self.left, len(get_mlir_types(example))
        self.left -= count
        if not (count or hasattr(example, "__c_pointers__")):
            return constant(name, example)
        tensors, unclaimed = [], self._texts[start : start + count]
        for attribute, value in getattr(example, "__dict__", {}).items():
            if isinstance(value, typing.Tensor) and (text := str(getattr(value, "mlir_type", None))) in unclaimed:
                unclaimed[index := unclaimed.index(text)] = ""
                if found := memory(f"{name}.{attribute}", value, text):
                    tensors.append((attribute, index, found))
        return Opaque(tuple(tensors), not self.left, name=name, count=count)


def adapter_of(example: Any, is_adapted: bool = True) -> Any:
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry

    return JitArgAdapterRegistry.get_registered_adapter(example) if is_adapted else None


def number(name: str, dtype: str, **facts: Any) -> Scalar:
    return Scalar(C_TYPES.get(dtype, ""), dtype, name=name, **facts)


def group(name: str, parts: Sequence[Described], fields: Sequence[str] = (), is_named_tuple: bool = False) -> Group:
    return Group(tuple(parts), tuple(fields), is_named_tuple, name=name, count=sum(each.count for each in parts))


def constant(name: str, example: Any) -> Constant:
    return Constant(comparable(example), example is None, name=name, count=0)


def comparable(value: Any) -> Any:
    """A constant as plain data. None for one, such as a function, that has no value to compare."""
    from cutlass.base_dsl.typing import Numeric

    value = value.value if isinstance(value, Numeric | enum.Enum) else value
    if isinstance(value, numbers.Integral) or type(value).__name__ in ("bool", "bool_"):  # NumPy's is no number.
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, tuple | list) or (is_dataclass(value) and type(value).__dataclass_params__.frozen):
        return [comparable(each.value) for each in parts_of(value) or ()]
    return str(value) if isinstance(value, str) else None


def memory(name: str, example: Any, mlir_type: str) -> Pointer | Tensor | None:
    """None for a nested layout. The bindings give divisors only in the text: `<f16, gmem, "(?{div=4},8):(8,1)">`."""
    if not (match := _MEMORY_TYPE.fullmatch(mlir_type)):
        return None
    stated, shape, stride = match.groups()
    dtype = example.dtype if shape is None else example.element_type
    storage = getattr(getattr(example, "_dltensor_wrapper", None), "dtype", dtype)
    data = Pointer(dtype.__name__, storage.__name__, int(stated or dtype.width // 8 or 1), int(stated or 1), name=name)
    if shape is None:
        return data
    shapes, strides = getattr(example, "shape", ()), getattr(example, "stride", ())
    return Tensor(data, _modes(shape, shapes), _modes(stride, strides), name=name)


def _modes(text: str, examples: Sequence[Any]) -> tuple[int | Scalar, ...]:
    pairs = zip(filter(None, text.split(",")), itertools.chain(examples, itertools.repeat(None)), strict=False)
    return tuple(
        Scalar(f"int{match[1] or 32}_t", "", int(match[2] or 1), _symbol_of(example))
        if (match := _DYNAMIC.fullmatch(mode))
        else int(mode)
        for mode, example in pairs
    )


def _symbol_of(example: Any) -> int | None:
    return id(example) if type(example).__name__ == "SymInt" else None
