"""A description as the JSON that exported objects hold. Every later release must read it, so no key may change."""

from typing import Any

from .describing import group, number
from .parameters import Constant, Described, Group, Opaque, Pointer, Scalar, Tensor


def written(part: Described) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    match part:
        case Scalar():
            facts = {"kind": "scalar", "dtype": part.dtype, "truncates": part.truncates}
        case Pointer():
            facts = {"kind": "memory", "dtype": part.dtype, "storage": part.storage, "alignment": part.stated_alignment}
        case Tensor():
            facts = written(part.data)
            for key, modes in (("shape", part.shape), ("stride", part.stride)):
                facts[key] = [[each.bits, each.divisibility] if isinstance(each, Scalar) else each for each in modes]
        case Constant():
            facts = {"kind": "none"} if part.is_none else {"kind": "constant", "value": part.value}
        case Group():
            facts = {"kind": "group", "parts": [*map(written, part.parts)], "fields": part.fields}
        case Opaque():
            tensors = [[attribute, index, written(each)] for attribute, index, each in part.tensors]
            facts = {"kind": "opaque", "tensors": tensors, "is_last": part.is_last}
    return {"name": part.name, "count": part.count, **facts}


def read(part: dict[str, Any]) -> Described:
    name, kind = part["name"], part["kind"]
    if kind == "scalar":
        return number(name, part["dtype"], truncates=part["truncates"])
    if kind == "group":
        return group(name, [*map(read, part["parts"])], part.get("fields", ()))
    if kind == "opaque":
        tensors = tuple((attribute, index, read(each)) for attribute, index, each in part["tensors"])
        return Opaque(tensors, part["is_last"], name=name, count=part["count"])
    if kind != "memory":
        return Constant(part.get("value"), kind == "none", name=name, count=0)
    data = Pointer(part["dtype"], part["storage"], part["alignment"], part["alignment"], name=name)
    return Tensor(data, _modes(part["shape"]), _modes(part["stride"]), name=name) if "shape" in part else data


def _modes(modes: list[Any]) -> tuple[int | Scalar, ...]:
    return tuple(Scalar(f"int{each[0]}_t", divisibility=each[1]) if type(each) is list else each for each in modes)
