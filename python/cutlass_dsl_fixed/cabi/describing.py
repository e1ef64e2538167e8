"""From a compile's example arguments to what the compiled function reads, by the DSL's rules for passing each."""

import copy
import dataclasses
import inspect
import re
from typing import Any

from ..signature.arguments import fields_of, parts_of
from ..util.overrides import AttributeOverride
from .c_parameters import BFLOAT, HALF, Array, Kind, Parameter, Pointer, Scalar, Struct, Tensor, TensorList

_C_TYPES = {f"{kind}{bits}": f"{kind.lower()}{bits}_t" for kind in ("Int", "Uint") for bits in (8, 16, 32, 64)}
_C_TYPES |= {"Boolean": "uint8_t", "Float16": HALF, "BFloat16": BFLOAT}
_C_TYPES |= {"Float32": "float", "TFloat32": "float", "Float64": "double"}
_PYTHON_SCALARS = {bool: "Boolean", int: "Int32", float: "Float32"}
# By their classes' names, since releases differ in which they have.
_STREAMS = ("CUstream", "cudaStream_t", "FakeStream")
_GRAPHS = {
    name: f"cuda{handle}_t"
    for handle in ("Graph", "GraphNode")
    for name in (f"CUg{handle[1:]}", f"cuda{handle}_t", f"Fake{handle}")
}


class UnsupportedError(Exception):
    """No C type stands for an argument."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"Unsupported argument {name}: {reason}.")


def describe(parameter: inspect.Parameter, value: Any) -> Kind | None:
    """None for a value that is compiled in, and so is no argument of the object."""
    from cutlass.cutlass_dsl.cutlass import is_cute_algebra_type

    name, annotation = parameter.name, parameter.annotation
    if value is None:
        return None
    is_shape = is_cute_algebra_type(annotation)  # Python's integers are static in a Shape, a Stride or the like.
    kind = _kind(name, as_annotated(value, annotation), is_adapted=not is_shape)
    if is_shape and isinstance(kind, Scalar):
        return Array(kind.c_type, (kind,))
    if is_shape and isinstance(kind, Struct) and fields_of(value):
        return Struct(kind.fields, _as_sequence(kind))
    if type(value) not in (tuple, list) and not (is_shape and isinstance(value, tuple)):
        return kind
    if isinstance(kind, Struct):
        raise UnsupportedError(
            name,
            "a C array needs numbers of one type, or tensors with the same dynamic dimensions, dynamic shape width "
            "and stride width. Use a named tuple, or separate parameters",
        )
    # The DSL's own header has an unused parameter for a static shape or an empty sequence, and callers pass one.
    return Array("int32_t", ()) if kind is None and (is_shape or not value) else kind


def as_annotated(value: Any, annotation: Any) -> Any:
    from cutlass.base_dsl.typing import Numeric, NumericMeta, cast

    if not isinstance(annotation, NumericMeta) or isinstance(value, annotation):
        return value
    # A trace leaves its own values in a dataclass's fields, and to convert one of those would crash.
    return cast(type(value)(0) if isinstance(value, Numeric) else value, annotation)


def with_fields(record: Any, fields: dict[str, Any]) -> Any:
    """A copy of a named tuple or a dataclass with these fields replaced. Its constructor does not run."""
    if isinstance(record, tuple):
        return tuple.__new__(type(record), (fields_of(record) | fields).values())
    changed = copy.copy(record)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)  # It may be frozen.
    return changed


def _kind(name: str, value: Any, *, is_adapted: bool) -> Kind | None:
    """The DSL adapts Python's own values, but not those inside a named tuple: there they are constants."""
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry
    from cutlass.cute import typing

    classes = [each.__name__.lstrip("_") for each in type(value).__mro__]
    if isinstance(value, typing.Tensor):
        return _tensor(value)
    if isinstance(value, typing.Pointer):
        return Pointer(value.dtype.__name__, value.mlir_type.alignment)
    if isinstance(value, typing.SymInt):
        return Scalar(f"int{value.width}_t", f"Int{value.width}", value.divisibility, id(value))
    if isinstance(value, typing.Numeric):
        return _number(name, classes[0])
    if "SymBool" in classes:
        return _number(name, "Boolean")
    if is_adapted and type(value) in _PYTHON_SCALARS:
        return _number(name, _PYTHON_SCALARS[type(value)])
    if type(value) in (tuple, list):
        return _sequence(name, value, is_adapted)

    passes_itself = hasattr(value, "__get_mlir_types__")
    if (is_adapted or passes_itself) and any(each in _STREAMS for each in classes):
        return Scalar("cudaStream_t")
    adapter = is_adapted and JitArgAdapterRegistry.get_registered_adapter(value)
    if (adapter or passes_itself) and classes[0] in _GRAPHS:
        return Scalar(_GRAPHS[classes[0]])
    if adapter and adapter is JitArgAdapterRegistry.default_dataclass_adapter:
        return _dataclass(name, value)
    if not adapter and (record := fields_of(value)) and (passes_itself or isinstance(value, tuple)):
        return _record(name, value, record)
    if isinstance(value, type) or not (adapter or passes_itself or _holds_ir_values(value)):
        return None
    raise UnsupportedError(
        name, f"{classes[0]} has no C type. Pass scalars, pointers, CuTe tensors and streams, or mark it Constexpr"
    )


def _holds_ir_values(value: Any) -> bool:
    return hasattr(value, "__extract_mlir_values__") or isinstance(value, tuple | list)


def _number(name: str, dtype: str) -> Scalar:
    if dtype not in _C_TYPES:
        raise UnsupportedError(name, f"a scalar of {dtype} has no C type. Pass a wider one, and convert it")
    return Scalar(_C_TYPES[dtype], dtype)


def _tensor(tensor: Any) -> Tensor:
    """From its MLIR type, which is what the object was compiled from: `<f16, gmem, align<16>, "(?,8):(?{i64},1)">`."""
    from cutlass.cute.typing import SymInt

    def extent(text: str, example: Any) -> int | Scalar:
        if not (dynamic := re.fullmatch(r"\?(?:\{(?:i(\d+))? ?(?:div=(\d+))?\})?", text)):
            return int(text)
        symbol = id(example) if isinstance(example, SymInt) else None
        return Scalar(f"int{dynamic[1] or 32}_t", divisibility=int(dynamic[2] or 1), symbol=symbol)

    memory, layout, _ = str(tensor.mlir_type).rsplit('"', 2)
    shape, stride = (
        tuple(extent(*each) for each in zip(filter(None, group.strip("()").split(",")), examples, strict=True))
        for group, examples in zip(layout.split(":"), (tensor.shape, tensor.stride), strict=True)
    )
    dtype, aligned = tensor.element_type, re.search(r"align<(\d+)>", memory)
    return Tensor(Pointer(dtype.__name__, int(aligned[1]) if aligned else max(dtype.width // 8, 1)), shape, stride)


def _struct(name: str, values: dict[str, Any], *, is_adapted: bool) -> Struct | None:
    kinds = {field: _kind(f"{name}.{field}", value, is_adapted=is_adapted) for field, value in values.items()}
    fields = tuple(Parameter(field, kind) for field, kind in kinds.items() if kind)
    return Struct(fields) if fields else None


def _sequence(name: str, values: Any, is_adapted: bool) -> Kind | None:
    struct = _struct(name, {f"item{index}": each for index, each in enumerate(values)}, is_adapted=is_adapted)
    return struct and (_as_sequence(struct) or struct)


def _as_sequence(struct: Struct) -> TensorList | Array | None:
    kinds = [field.kind for field in struct.fields]
    tensors = [each for each in kinds if isinstance(each, Tensor)]
    if len(tensors) == len(kinds) and all(each.groups() == tensors[0].groups() for each in tensors):
        return TensorList(tuple(tensors))
    flat = [leaf for each in kinds for leaf in (each.elements if isinstance(each, Array) else [each])]
    scalars = [each for each in flat if isinstance(each, Scalar)]
    return Array(scalars[0].c_type, tuple(scalars)) if len(scalars) == len(flat) and len(set(scalars)) == 1 else None


def _dataclass(name: str, value: Any) -> Struct | None:
    from cutlass.base_dsl.utils.tree_utils import is_constexpr_field

    constants = {field.name for field in dataclasses.fields(value) if is_constexpr_field(field, value)}
    passed = (part for part in parts_of(value) or () if part.key not in constants)
    values = {str(part.key): as_annotated(part.value, part.annotation) for part in passed}
    return _struct(name, values, is_adapted=True)


def _record(name: str, value: Any, values: dict[str, Any]) -> Struct | None:
    """A named tuple, or a dataclass that tells the DSL by itself what it passes."""
    from cutlass.base_dsl.typing import Integer, get_mlir_types

    struct = _struct(name, values, is_adapted=False)
    names = [field.name for field in struct.fields] if struct else []
    # To learn the order in which it passes its fields, ask a copy in which each field gives its name as its type.
    markers = {each: AttributeOverride(values[each], __get_mlir_types__=[each].copy) for each in names}
    probe = with_fields(value, markers)
    if [str(each) for each in get_mlir_types(probe)] != names:
        raise UnsupportedError(name, f"{type(value).__name__} does not pass its fields in order. Pass them separately")
    if struct and isinstance(value, tuple) and len(names) == len(value):
        sequence = _as_sequence(struct)
        if isinstance(sequence, TensorList) or all(isinstance(each, Integer) for each in value):
            return Struct(struct.fields, sequence)
    return struct
