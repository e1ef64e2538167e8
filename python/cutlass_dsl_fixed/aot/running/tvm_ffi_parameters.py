"""What a caller passes through TVM-FFI: a tuple with all its items, where C has only those that the code reads."""

import contextlib
import inspect
from typing import Any

from ...cabi.c_parameters import Array, Kind, Parameter, Struct, TensorList, UnsupportedError, c_kind
from ...signature.arguments import parts_of
from ...signature.parameters import Scalar, Tensor


def tvm_ffi_parameter(parameter: inspect.Parameter, example: Any) -> Parameter:
    from cutlass.base_dsl.common import DSLBaseError
    from cutlass.cute import _tvm_ffi_args_spec_converter as converter

    # A library may have replaced this function. With quack's, a Constexpr field is passed as None.
    expected = None
    with contextlib.suppress(DSLBaseError):  # It takes some objects only once they are adapted.
        context = converter.ConverterContext()
        expected = converter._convert_single_arg(example, parameter.name, parameter.annotation, context)
    return Parameter(parameter.name, _kind(example, parameter.annotation, expected))


def _kind(value: Any, annotation: Any, expected: Any) -> Kind:
    """expected: the DSL's description of what the entry point accepts here, if there is one."""
    if value is None or type(expected).__name__ == "ConstNone":
        return Scalar("None")
    if (parts := parts_of(value, annotation)) is None:
        return _as_in_c(value, annotation) or Scalar(type(value).__name__)
    pairs = zip(parts, getattr(expected, "params", [None] * len(parts)), strict=False)
    fields = tuple(Parameter(str(part.key), _kind(part.value, part.annotation, inner)) for part, inner in pairs)
    if not fields:
        return Array("int32_t", ())
    if isinstance(parts[0].key, int):
        kinds: tuple[Any, ...] = tuple(field.kind for field in fields)
        if all(isinstance(each, Tensor) for each in kinds):
            return TensorList(kinds)
        if isinstance(kinds[0], Scalar) and all(each == kinds[0] for each in kinds):
            return Array(kinds[0].c_type, kinds)
    return Struct(fields)


def _as_in_c(value: Any, annotation: Any) -> Kind | None:
    from cutlass.base_dsl.typing import NumericMeta

    stated = annotation if isinstance(annotation, NumericMeta) else inspect.Parameter.empty
    try:
        return c_kind(inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY, annotation=stated), value)
    except UnsupportedError:
        return None
