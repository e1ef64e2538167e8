"""The numbers among an export's arguments: their annotated types, and those that the library passes by itself."""

import ctypes
import dataclasses
import typing
from typing import Any

from ...cabi.c_parameters import Kind, Parameter, Struct, leaves
from ...signature.arguments import fields_of, with_fields
from ...signature.describing import adapter_of
from ...signature.parameters import Scalar

_WIDTHS = {"float": 4, "double": 8} | {f"{sign}int{8 * each}_t": each for sign in ("", "u") for each in (1, 2, 4, 8)}


def preset_of(kind: Kind, value: Any, *, is_adapted: bool) -> tuple[bytes, ...] | None:
    """The bytes that the DSL would pass. None for a tensor, a stream or a `sym_int`, which is only ever an example."""
    from cutlass.base_dsl.typing import get_c_pointers

    numbers = [each for each in leaves(kind) if isinstance(each, Scalar) and each.dtype and each.symbol is None]
    if len(numbers) < len(leaves(kind)):
        return None
    adapted = adapter(value) if (adapter := adapter_of(value, is_adapted)) else value
    pairs = zip(get_c_pointers(adapted), numbers, strict=True)
    return tuple(ctypes.string_at(pointer, _WIDTHS.get(number.c_type, 2)) for pointer, number in pairs)


def without_default_fields(kind: Kind, written: Any) -> tuple[Kind, list[bytes | None]]:
    """Leave out the fields that hold their defaults. A struct that is left is accepted only as a struct.

    Also returns an item for each value that the code reads: the default's bytes, or None if the caller passes it.
    """
    if not isinstance(kind, Struct):
        return kind, [None] * len(leaves(kind))
    annotations, defaults = _annotations_of(written), getattr(written, "_field_defaults", {})
    if dataclasses.is_dataclass(written):
        defaults = {each.name: each.default for each in dataclasses.fields(written)}
    fields, presets = [], list[bytes | None]()
    for field in kind.fields:
        value, preset = fields_of(written).get(field.name), None
        if field.name in defaults and value is defaults[field.name]:
            example = with_typed_fields(as_annotated(value, annotations.get(field.name)))
            preset = preset_of(field.kind, example, is_adapted=not isinstance(written, tuple))
        rest, inner = (Struct(()), list(preset)) if preset else without_default_fields(field.kind, value)
        fields += [Parameter(field.name, rest)] if leaves(rest) else []
        presets += inner
    return Struct(tuple(fields)), presets


def as_annotated(value: Any, annotation: Any) -> Any:
    from cutlass.base_dsl.typing import Numeric, NumericMeta, cast

    if not isinstance(annotation, NumericMeta) or isinstance(value, annotation):
        return value
    # A trace leaves its own values in a dataclass's fields, and to convert one of those would crash.
    return cast(type(value)(0) if isinstance(value, Numeric) else value, annotation)


def _annotations_of(record: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(type(record))
    except NameError:  # Written as a string, of a name that the module does not have.
        return getattr(record, "__annotations__", {})


def is_constexpr(annotation: Any) -> bool:
    return "Constexpr" in str(annotation)  # It may be a string.


def with_typed_fields(value: Any) -> Any:
    """Convert the Python numbers in a record's fields to their annotated types, so that they are run-time values.

    The DSL itself does so only in a dataclass, and only where the annotation is not a string.
    """
    if not (given := fields_of(value)) or hasattr(value, "__get_mlir_types__"):
        return value
    annotations = _annotations_of(value)
    fields = {name: _typed_field(each, annotations.get(name)) for name, each in given.items()}
    if all(fields[name] is each for name, each in given.items()):
        return value
    return with_fields(value, fields)


def _typed_field(value: Any, annotation: Any) -> Any:
    if is_constexpr(annotation):
        return value
    return as_annotated(value, annotation) if isinstance(value, int | float) else with_typed_fields(value)
