"""`printf` cuts an `Int64` or a large Python int to 32 bits. Before 4.9.0, a width as in `{n:12}` shifts later fields.

The DSL hands the format to C's printf whatever the values' types, and makes an `Int32` of every Python int. Before
4.9.0 a field with no conversion letter takes no value, and a `{}` after one of C's fields takes another value's
type. This fits each field to its value, and refuses nothing.
"""

import re
from collections.abc import Callable
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True
UPSTREAM_REPORT = 3500

# `%%` takes no value. It is matched so that its second sign starts no field.
_FIELD = re.compile(r"%%|%[-+ #0]*[\d*]*(?:\.[\d*]*)?[hlLjzt]*[a-zA-Z]|\{(?::[^{}]*)?\}")
_C_INTEGER = re.compile(r"%(?P<style>[-+ #0]*\d*(?:\.\d*)?)(?P<length>ll|[ljzt]|)(?P<letter>[diuxXo])")
_PYTHON_INTEGER = re.compile(r"(?P<style>[+ ]?#?\d*)(?P<letter>[dxXo]?)")
_PYTHON_FLOAT = re.compile(r"(?P<style>[+ ]?#?\d*(?:\.\d+)?)(?P<letter>[eEfFgG]?)")


@wraps("cutlass.cute.core:printf", since="4.9.0")
def fit_each_length_to_its_value(*args: Any, original: Original, **kwargs: Any) -> Any:
    return original(*_rewritten(args, _with_fitting_lengths), **kwargs)


@wraps("cutlass.cute.core:printf", until="4.8.1")
def fit_each_field_to_its_value(*args: Any, original: Original, **kwargs: Any) -> Any:
    return original(*_rewritten(args, _with_fitting_lengths, _in_the_form_of_c), **kwargs)


@wraps("cutlass.base_dsl.ast_helpers:FormattedValue.to_str", until="4.8.1")
def complete_the_field_of_an_f_string(self: Any, *, original: Original) -> tuple[str, Any]:
    field, value = original(self)
    if value is not None and field.startswith("%") and not field[-1].isalpha():
        log_change("printf-fields", "completes a field that has only a width")
        field = _conversion(field[1:], value) or "{}"
    return field, value


def _rewritten(args: tuple[Any, ...], *rewrites: Callable[[list[str], list[Any]], list[str]]) -> list[Any]:
    values = [*map(_whole, args)]
    if values and isinstance(text := values[0], str):
        fields = [each for each in _FIELD.findall(text) if each != "%%"]
        if len(fields) == len(values) - 1:  # Else there is no telling which value a field gets.
            for rewrite in rewrites:
                fields = rewrite(fields, values[1:])
            new = _FIELD.sub(lambda field: "%%" if field[0] == "%%" else fields.pop(0), text)
            values[0] = text if new == text else type(text)(new)  # From 4.9.0 a subclass marks an f-string.
    if any(new is not given for new, given in zip(values, args, strict=True)):
        log_change("printf-fields", "fits a field of `printf` to its value")
    return values


def _whole(value: Any) -> Any:
    from cutlass.base_dsl.typing import Int64, Uint64

    if type(value) is not int or -(2**31) <= value < 2**31 or not -(2**63) <= value < 2**64:
        return value
    return Int64(value) if value < 2**63 else Uint64(value)


def _with_fitting_lengths(fields: list[str], values: list[Any]) -> list[str]:
    def fitted(field: str, kind: Any) -> str:
        parts = _C_INTEGER.fullmatch(field)
        if parts and kind and kind.is_integer and bool(parts["length"]) != (kind.width == 64):
            return _for_an_integer(parts, kind)
        return field

    return [*map(fitted, fields, map(_type_of, values))]


def _in_the_form_of_c(fields: list[str], values: list[Any]) -> list[str]:
    """The compiler knows no `{:12}`. It gives the nth `{}` the type of the nth value, not counting C's fields."""
    fields = [
        (field.startswith("{:") and _conversion(field[2:-1], value)) or field
        for field, value in zip(fields, values, strict=True)
    ]
    kinds, bare = [*map(_type_of, values)], [index for index, field in enumerate(fields) if field == "{}"]
    if any(kinds[number] is not kinds[index] for number, index in enumerate(bare)):
        for number, index in enumerate(bare):
            if number != index and (kind := kinds[index]):
                fields[index] = _conversion("f" if kind.is_float else "d", values[index]) or "{}"
    return fields


def _conversion(spec: str, value: Any) -> str | None:
    """C's form of a Python format spec, if it has one."""
    kind = _type_of(value)
    if kind and kind.is_integer and (parts := _PYTHON_INTEGER.fullmatch(spec)):
        return _for_an_integer(parts, kind)
    if kind and kind.is_float and (parts := _PYTHON_FLOAT.fullmatch(spec)):
        return f"%{parts['style']}{parts['letter'] or 'g'}"
    return None


def _for_an_integer(parts: re.Match[str], kind: Any) -> str:
    letter = parts["letter"] if parts["letter"] not in ("", "d", "i") else "d" if kind.signed else "u"
    return f"%{parts['style']}{'ll' if kind.width == 64 else ''}{letter}"


def _type_of(value: Any) -> Any:
    """The DSL's type of a scalar of at most 64 bits. None for anything else."""
    from cutlass._mlir import ir
    from cutlass.base_dsl.typing import Float32, Int32, Numeric

    if isinstance(value, ir.Value) and isinstance(value.type, ir.IntegerType | ir.F16Type | ir.F32Type | ir.F64Type):
        kind = Numeric.from_mlir_type(value.type) if value.type.width in (16, 32, 64) else None
    else:
        kind = type(value) if isinstance(value, Numeric) else {int: Int32, float: Float32}.get(type(value))
    return kind if kind and kind.width <= 64 else None
