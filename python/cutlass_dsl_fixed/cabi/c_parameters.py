"""A described parameter as C has it: without constants, and with each group as an array or a struct."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from ..signature.arguments import fields_of, with_fields
from ..signature.describing import Describer, adapter_of, constant, group, memory, number
from ..signature.parameters import Described, Group, Pointer, Scalar, Tensor
from ..util.overrides import AttributeOverride

# By their classes' names, since releases differ in which they have.
_STREAMS = ("CUstream", "cudaStream_t", "FakeStream")
_GRAPHS = dict.fromkeys(("CUgraph", "cudaGraph_t", "FakeGraph"), "cudaGraph_t")
_GRAPHS |= dict.fromkeys(("CUgraphNode", "cudaGraphNode_t", "FakeGraphNode"), "cudaGraphNode_t")


class UnsupportedError(Exception):
    """No C type stands for an argument."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"Unsupported argument {name}: {reason}.")


@dataclass(frozen=True)
class TensorList:
    """Tensors that have the same `groups`."""

    elements: tuple[Tensor, ...]


@dataclass(frozen=True)
class Array:
    c_type: str
    elements: tuple[Scalar, ...]


@dataclass(frozen=True)
class Struct:
    """The run-time fields of a named tuple or a dataclass."""

    fields: tuple["Parameter", ...]
    # The DSL's own header takes some named tuples as a sequence of the same layout, so `export_to_c`'s accepts both.
    as_sequence: TensorList | Array | None = field(default=None, compare=False)


Kind = Scalar | Pointer | Tensor | TensorList | Array | Struct


@dataclass(frozen=True)
class Parameter:
    name: str  # As in Python.
    kind: Kind


def leaves(kind: Kind) -> list[Scalar | Pointer | Tensor]:
    """The values that the object reads, in its order."""
    if isinstance(kind, Struct):
        return [leaf for each in kind.fields for leaf in leaves(each.kind)]
    return list(kind.elements) if isinstance(kind, Array | TensorList) else [kind]


def c_kind(parameter: inspect.Parameter, value: Any) -> Kind | None:
    """None for a value that is compiled in, and so is no argument of the object."""
    from cutlass.cutlass_dsl.cutlass import is_cute_algebra_type

    if value is None:
        return None
    is_shape = is_cute_algebra_type(parameter.annotation)  # Or a Stride or the like.
    kind = _kind(_CDescriber().describe(parameter, value))
    if is_shape and isinstance(kind, Scalar):
        return Array(kind.c_type, (kind,))
    if is_shape and isinstance(kind, Struct) and fields_of(value):
        return Struct(kind.fields, _as_sequence(kind))
    if type(value) not in (tuple, list) and not (is_shape and isinstance(value, tuple)):
        return kind
    if isinstance(kind, Struct):
        raise UnsupportedError(
            parameter.name,
            "a C array needs numbers of one type, or tensors with the same dynamic dimensions, dynamic shape width "
            "and stride width. Use a named tuple, or separate parameters",
        )
    # The DSL's own header has an unused parameter for a static shape or an empty sequence, and callers pass one.
    return Array("int32_t", ()) if kind is None and (is_shape or not value) else kind


def _kind(part: Described) -> Kind | None:
    if isinstance(part, Scalar) and not part.c_type:
        raise UnsupportedError(part.name, f"a scalar of {part.dtype} has no C type. Pass a wider one, and convert it")
    if not (isinstance(part, Group) and part.count):
        return part if isinstance(part, Scalar | Pointer | Tensor) else None
    named = zip(part.fields or [f"item{index}" for index in range(len(part.parts))], part.parts, strict=True)
    struct = Struct(tuple(Parameter(name, kind) for name, each in named if (kind := _kind(each))))
    if not part.fields:
        return _as_sequence(struct) or struct
    if part.is_named_tuple and len(struct.fields) == len(part.parts):
        sequence = _as_sequence(struct)
        if isinstance(sequence, TensorList) or all(map(_is_an_integer, part.parts)):
            return Struct(struct.fields, sequence)
    return struct


def _is_an_integer(part: Described) -> bool:
    return isinstance(part, Scalar) and part.dtype.startswith(("Int", "Uint", "Boolean")) and part.symbol is None


def _as_sequence(struct: Struct) -> TensorList | Array | None:
    kinds = [field.kind for field in struct.fields]
    tensors = [each for each in kinds if isinstance(each, Tensor)]
    if len(tensors) == len(kinds) and all(each.groups() == tensors[0].groups() for each in tensors):
        return TensorList(tuple(tensors))
    flat = [leaf for each in kinds for leaf in (each.elements if isinstance(each, Array) else [each])]
    scalars = [each for each in flat if isinstance(each, Scalar)]
    return Array(scalars[0].c_type, tuple(scalars)) if len(scalars) == len(flat) and len(set(scalars)) == 1 else None


class _CDescriber(Describer):
    """Looks into the objects that C has a type for, and refuses the others."""

    def is_a_plain_sequence(self, example: Any) -> bool:
        return False  # A named tuple becomes a struct.

    def other(self, name: str, example: Any, is_adapted: bool) -> Described:
        from cutlass.cute import typing

        classes = [each.__name__.lstrip("_") for each in type(example).__mro__]
        adapter, passes_itself = adapter_of(example, is_adapted), hasattr(example, "__get_mlir_types__")
        is_memory = isinstance(example, typing.Tensor | typing.Pointer)
        if is_memory and (found := memory(name, example, str(example.mlir_type))):
            return found
        if "SymBool" in classes:
            return number(name, "Boolean")
        if (is_adapted or passes_itself) and any(each in _STREAMS for each in classes):
            return Scalar("cudaStream_t")
        if (adapter or passes_itself) and classes[0] in _GRAPHS:
            return Scalar(_GRAPHS[classes[0]])
        if not adapter and fields_of(example) and (passes_itself or isinstance(example, tuple)):
            return self._record(name, example)
        if adapter or passes_itself or hasattr(example, "__extract_mlir_values__") or isinstance(example, tuple | list):
            way_out = "Pass scalars, pointers, CuTe tensors and streams, or mark it Constexpr"
            raise UnsupportedError(name, f"{classes[0]} has no C type. {way_out}")
        return constant(name, example)

    def _record(self, name: str, record: Any) -> Group:
        """A named tuple, or a dataclass that tells the DSL by itself what it passes."""
        from cutlass.base_dsl.typing import get_mlir_types

        values = fields_of(record)
        parts = {key: self.part(f"{name}.{key}", value, None, False) for key, value in values.items()}
        passed = [key for key, part in parts.items() if part.count]
        # To learn the order in which it passes its fields, ask a copy in which each field gives its name as its type.
        markers = {each: AttributeOverride(values[each], __get_mlir_types__=[each].copy) for each in passed}
        if [str(each) for each in get_mlir_types(with_fields(record, markers))] != passed:
            reason = f"{type(record).__name__} does not pass its fields in order. Pass them separately"
            raise UnsupportedError(name, reason)
        return group(name, [*parts.values()], [*parts], isinstance(record, tuple))
