"""Numbers that the library passes by itself, since a default or a partial gives them."""

import ctypes
from typing import Any

from ...cabi.c_parameters import Kind, Parameter, Scalar, Struct, leaves
from ...cabi.describing import as_annotated
from ...signature.arguments import fields_of
from .records import annotations_of, defaults_of, with_typed_fields

_WIDTHS = {"float": 4, "double": 8} | {f"{sign}int{8 * each}_t": each for sign in ("", "u") for each in (1, 2, 4, 8)}


def preset_of(kind: Kind, value: Any, *, is_adapted: bool) -> tuple[bytes, ...] | None:
    """The bytes that the DSL would pass. None for a tensor, a stream or a `sym_int`, which is only ever an example."""
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry
    from cutlass.base_dsl.typing import get_c_pointers

    numbers = [each for each in leaves(kind) if isinstance(each, Scalar) and each.dtype and each.symbol is None]
    if len(numbers) < len(leaves(kind)):
        return None
    adapter = is_adapted and JitArgAdapterRegistry.get_registered_adapter(value)
    adapted = adapter(value) if adapter else value
    pairs = zip(get_c_pointers(adapted), numbers, strict=True)
    return tuple(ctypes.string_at(pointer, _WIDTHS.get(number.c_type, 2)) for pointer, number in pairs)


def without_default_fields(kind: Kind, written: Any) -> tuple[Kind, list[bytes | None]]:
    """Leave out the fields that hold their defaults.

    Also returns an item for each value that the code reads: the default's bytes, or None if the caller passes it.
    """
    values = fields_of(written)
    if not (isinstance(kind, Struct) and values):
        return kind, [None] * len(leaves(kind))
    annotations, defaults = annotations_of(written), defaults_of(written)
    fields, presets = [], list[bytes | None]()
    for field in kind.fields:
        value, preset = values[field.name], None
        if value is defaults.get(field.name):
            example = with_typed_fields(as_annotated(value, annotations.get(field.name)))
            preset = preset_of(field.kind, example, is_adapted=not isinstance(written, tuple))
        rest, inner = (Struct(()), list(preset)) if preset else without_default_fields(field.kind, value)
        fields += [Parameter(field.name, rest)] if leaves(rest) else []
        presets += inner
    return (Struct(tuple(fields)) if any(presets) else kind), presets
