"""Taking an argument of a jit function apart. The DSL looks into tuples, lists, named tuples and dataclasses."""

import copy
import dataclasses
import sys
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple


class Part(NamedTuple):
    key: str | int  # A field's name, or an item's index.
    value: Any
    annotation: Any = None

    def label(self, owner: str) -> str:
        """As a program would write it."""
        return f"{owner}[{self.key}]" if isinstance(self.key, int) else f"{owner}.{self.key}"


def is_named_tuple(value: Any) -> bool:
    """The DSL compiles in the Python numbers that one holds."""
    return isinstance(value, tuple) and hasattr(value, "_fields")


def is_dataclass(value: Any) -> bool:
    return hasattr(type(value), "__dataclass_fields__")


def parts_of(value: Any, annotation: Any = None) -> list[Part] | None:
    """One level down. None for a value that has no parts."""
    if is_dataclass(value):
        return [Part(each.name, getattr(value, each.name, None), each.type) for each in dataclasses.fields(value)]
    if is_named_tuple(value):
        declared = getattr(type(value), "__annotations__", {})
        return [Part(name, item, declared.get(name)) for name, item in zip(value._fields, value, strict=False)]
    if not isinstance(value, tuple | list):
        return None
    kinds = typing.get_args(annotation)
    if Ellipsis in kinds or isinstance(value, list):
        kinds = kinds[:1] * len(value)
    return [Part(index, item, kinds[index] if len(kinds) == len(value) else None) for index, item in enumerate(value)]


def fields_of(value: Any) -> dict[str, Any]:
    """Of a named tuple or a dataclass. Anything else has none."""
    return {part.key: part.value for part in parts_of(value) or () if isinstance(part.key, str)}


def leaves(value: Any, annotation: Any = None) -> Iterator[tuple[Any, Any]]:
    """Each value that has no parts, with its own annotation. A part that holds its owner is not followed."""
    pending: list[tuple[Any, Any, tuple[int, ...]]] = [(value, annotation, ())]
    while pending:
        value, annotation, owners = pending.pop()
        annotation = _resolved(annotation)
        if (parts := parts_of(value, annotation)) is None:
            yield value, annotation
        elif id(value) not in owners:
            pending += [(part.value, part.annotation, (*owners, id(value))) for part in reversed(parts)]


def _resolved(annotation: Any) -> Any:
    """A field's is text under `from __future__ import annotations`. Only the DSL's own types matter here."""
    if annotation is None or isinstance(annotation, type):
        return annotation
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(annotation, str):
        return vars(sys.modules["cutlass"]).get(annotation.rpartition(".")[2])
    return typing.get_args(annotation)[0] if typing.get_origin(annotation) is typing.Annotated else annotation


def with_fields(record: Any, fields: dict[str, Any]) -> Any:
    """A copy of a named tuple or a dataclass with these fields replaced. Its constructor does not run."""
    if isinstance(record, tuple):
        return tuple.__new__(type(record), (fields_of(record) | fields).values())
    changed = copy.copy(record)
    for name, value in fields.items():
        object.__setattr__(changed, name, value)  # It may be frozen.
    return changed
