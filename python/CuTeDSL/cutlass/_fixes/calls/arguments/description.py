"""What a compile made of each example argument.

A description is plain data, since it must keep no example alive and goes into exported objects as JSON. Each part has
a `name`, as a program would write it, a `kind`, and a `count` of the host function's parameters that it stands for.

    kind       other keys
    scalar     dtype, and whether that comes from an annotation, which `truncates` a fraction
    memory     dtype, storage (the dtype before a program set another), alignment, and for a tensor shape and stride,
               whose items are a static number or the [bits, divisor] of a dynamic one
    constant   value, if it is one that can be compared
    none
    group      parts, and for a dataclass their `fields`
    opaque     tensors, as [attribute, index among its pointers, part], and whether it `is_last` to pass anything
"""

import dataclasses
import enum
import inspect
import numbers
import re
from collections.abc import Iterator, Sequence
from typing import Any

from cutlass_dsl_fixed.signature.arguments import is_dataclass, parts_of

Described = dict[str, Any]

_MEMORY_TYPE = re.compile(r'!cute\.(?:ptr|memref)<\w+, \w+(?:, align<(\d+)>)?(?:, "\(([^()]*)\):\(([^()]*)\)")?>')
_DYNAMIC = re.compile(r"\?(?:\{(?:i(\d+))? ?(?:div=(\d+))?\})?")


def describe(parameter: inspect.Parameter, example: Any, types: "Types | None" = None) -> Described:
    """Without the host function's `types`, only numbers are told from the rest, and no `count` can be trusted."""
    from cutlass.cutlass_dsl import is_cute_algebra_type

    annotation = parameter.annotation
    return _describe(parameter.name, example, annotation, types, is_adapted=not is_cute_algebra_type(annotation))


class Types:
    """The host function's parameter types, which the arguments take in order."""

    def __init__(self, types: Sequence[Any]) -> None:
        self._texts = [*map(str, types)]
        self.left = len(types)  # Negative if the arguments took too many.

    def peek(self) -> str:
        return self._texts[-self.left] if self.left > 0 else ""

    def take(self, count: int) -> list[str]:
        start, self.left = len(self._texts) - self.left, self.left - count
        return self._texts[start : start + count]


def leaves_of(part: Described) -> Iterator[Described]:
    if part["kind"] == "group":
        for each in part["parts"]:
            yield from leaves_of(each)
    else:
        yield part


def _part(name: str, kind: str, count: int, **more: Any) -> Described:
    return {"name": name, "kind": kind, "count": count, **more}


def _describe(name: str, example: Any, annotation: Any, types: Types | None, *, is_adapted: bool) -> Described:
    """is_adapted: the DSL makes run-time values of Python's own here. In a named tuple or a shape it does not."""
    from cutlass.base_dsl.runtime.jit_arg_adapters import DefaultDataclassAdapter, JitArgAdapterRegistry

    if example is None or isinstance(example, type):
        return _constant(name, example)
    is_an_address = types is not None and types.peek().startswith(("!cute.ptr", "!llvm.ptr"))
    if (dtype := _scalar_type(example, annotation, is_adapted)) and not is_an_address:
        if types:
            types.take(1)
        return _part(name, "scalar", 1, dtype=dtype.__name__, truncates=dtype is annotation)
    passes_itself = hasattr(example, "__c_pointers__") or hasattr(example, "__get_mlir_types__")
    adapter = JitArgAdapterRegistry.get_registered_adapter(example) if is_adapted else None
    if adapter is DefaultDataclassAdapter:
        return _dataclass(name, example, types)
    if type(example) in (tuple, list) or (isinstance(example, tuple | list) and not (passes_itself or adapter)):
        items = parts_of(example) or []
        parts = [_describe(each.label(name), each.value, None, types, is_adapted=bool(adapter)) for each in items]
        return _group(name, parts)
    if types is None:
        return _part(name, "opaque", 0, tensors=[], is_last=True)
    return _by_its_types(name, adapter(example) if adapter else example, types)


def _scalar_type(example: Any, annotation: Any, is_adapted: bool) -> Any:
    from cutlass.base_dsl.typing import Boolean, Float32, Int32, Int64, Numeric, NumericMeta

    if isinstance(annotation, NumericMeta) and not annotation.is_abstract:
        return annotation
    if isinstance(example, Numeric):
        return example.dtype
    if type(example).__name__ == "SymInt":
        return Int32 if example.width == 32 else Int64
    return {bool: Boolean, int: Int32, float: Float32}.get(type(example)) if is_adapted else None


def _group(name: str, parts: list[Described], **more: Any) -> Described:
    return _part(name, "group", sum(each["count"] for each in parts), parts=parts, **more)


def _dataclass(name: str, example: Any, types: Types | None) -> Described:
    from cutlass.base_dsl.utils.tree_utils import is_constexpr_field

    items = parts_of(example) or []
    parts = [
        _constant(item.label(name), item.value)
        if is_constexpr_field(field, example)
        else _describe(item.label(name), item.value, item.annotation, types, is_adapted=True)
        for field, item in zip(dataclasses.fields(example), items, strict=True)
    ]
    return _group(name, parts, fields=[item.key for item in items])


def _constant(name: str, example: Any) -> Described:
    return _part(name, "none", 0) if example is None else _part(name, "constant", 0, value=comparable(example))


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


def _by_its_types(name: str, example: Any, types: Types) -> Described:
    from cutlass.base_dsl.typing import get_mlir_types
    from cutlass.cute.runtime import TensorAdapter
    from cutlass.cute.typing import Pointer, Tensor

    example = example._arg if type(example) is TensorAdapter else example
    if isinstance(example, Tensor | Pointer) and (memory := _memory(name, example, types.peek())):
        types.take(1)
        return memory
    texts = types.take(len(get_mlir_types(example)))
    if not (texts or hasattr(example, "__c_pointers__")):
        return _constant(name, example)
    return _part(name, "opaque", len(texts), tensors=_tensors_within(name, example, texts), is_last=not types.left)


def _tensors_within(name: str, example: Any, texts: list[str]) -> list[list[Any]]:
    """Of an object that passes itself, the attributes that hold a tensor of a type that it passes."""
    from cutlass.cute.typing import Tensor

    found, unclaimed = [], list(texts)
    for attribute, value in getattr(example, "__dict__", {}).items():
        if isinstance(value, Tensor) and (text := str(getattr(value, "mlir_type", None))) in unclaimed:
            index = unclaimed.index(text)
            unclaimed[index] = ""
            if memory := _memory(f"{name}.{attribute}", value, text):
                found.append([attribute, index, memory])
    return found


def _memory(name: str, example: Any, text: str) -> Described | None:
    """None for a nested layout. The bindings give a type's divisors only as text."""
    if not (match := _MEMORY_TYPE.fullmatch(text)):
        return None
    alignment, *layout = match.groups()
    dtype = example.dtype if layout[0] is None else example.element_type
    storage = getattr(getattr(example, "_dltensor_wrapper", None), "dtype", dtype)
    part = _part(name, "memory", 1, dtype=dtype.__name__, storage=storage.__name__, alignment=int(alignment or 1))
    if layout[0] is not None:
        part["shape"], part["stride"] = ([_mode(each) for each in items.split(",") if each] for items in layout)
    return part


def _mode(text: str) -> int | list[int]:
    match = _DYNAMIC.fullmatch(text)
    return [int(match[1] or 32), int(match[2] or 1)] if match else int(text)
