"""The named tuples and dataclasses among an export's arguments."""

import dataclasses
import typing
from typing import Any

from ...cabi.describing import as_annotated, with_fields
from ...signature.arguments import fields_of


def annotations_of(record: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(type(record))
    except NameError:  # Written as a string, of a name that the module does not have.
        return getattr(record, "__annotations__", {})


def defaults_of(record: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(record):
        return {field.name: field.default for field in dataclasses.fields(record)}
    return getattr(record, "_field_defaults", {})


def is_constexpr(annotation: Any) -> bool:
    return "Constexpr" in str(annotation)  # It may be a string.


def with_typed_fields(value: Any) -> Any:
    """Convert the Python numbers in a record's fields to their annotated types, so that they are run-time values.

    The DSL itself does so only in a dataclass, and only where the annotation is not a string.
    """
    if not (given := fields_of(value)) or hasattr(value, "__get_mlir_types__"):
        return value
    annotations = annotations_of(value)
    fields = {name: _typed_field(each, annotations.get(name)) for name, each in given.items()}
    if all(fields[name] is each for name, each in given.items()):
        return value
    return with_fields(value, fields)


def _typed_field(value: Any, annotation: Any) -> Any:
    if is_constexpr(annotation):
        return value
    return as_annotated(value, annotation) if isinstance(value, int | float) else with_typed_fields(value)
