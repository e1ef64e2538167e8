"""What the manifest says of each function, so that a program can choose a variant and call it."""

import dataclasses
import enum
import math
from collections.abc import Mapping
from typing import Any

from ...cabi.c_parameters import Array, Kind, Struct, TensorList
from ...signature.parameters import Pointer, Scalar, Tensor
from ..generating.functions import FunctionImages, passed_by_the_caller


def described(built: FunctionImages) -> dict[str, Any]:
    kernel = built[0][0].kernel
    arguments = passed_by_the_caller(built)[-1]  # The oldest arch's, as in the header.
    return {
        "export": kernel.export.name,
        "variant": _as_json(kernel.keywords),
        "parameters": [{"name": each.parameter.name, **_type_of(each.parameter.kind)} for each in arguments],
        "resources": {str(job.arch): image.resources for job, image in reversed(built)},
    }


def _type_of(kind: Kind) -> dict[str, Any]:
    match kind:
        case Tensor():
            shape, stride = ([each if isinstance(each, int) else None for each in g] for g in (kind.shape, kind.stride))
            return {"kind": "tensor", "dtype": kind.data.dtype, "shape": shape, "stride": stride}
        case Pointer():
            return {"kind": "pointer", "dtype": kind.dtype}
        case TensorList() | Array():
            return {"kind": "list", "items": [_type_of(each) for each in kind.elements]}
        case Struct():
            return {"kind": "struct", "fields": [{"name": each.name, **_type_of(each.kind)} for each in kind.fields]}
        case Scalar(c_type="None"):
            return {"kind": "none"}
    return {"kind": "scalar", "dtype": kind.dtype or kind.c_type}


def _as_json(value: Any) -> Any:
    """Never a default `repr`, whose address would differ from build to build."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Mapping):
        return {str(_as_json(key)): _as_json(each) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [_as_json(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_as_json, value), key=str)
    if isinstance(name := getattr(value, "__name__", None), str):  # A dtype of the DSL's, or a function.
        return name
    if dataclasses.is_dataclass(value):
        return {field.name: _as_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return type(value).__name__ if " at 0x" in str(value) else str(value)
