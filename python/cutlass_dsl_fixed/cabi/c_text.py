"""Described parameters as C: their types, their declarations, and where the object finds each value."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..signature.parameters import BFLOAT, Pointer, Scalar, Tensor
from .c_names import parameter_names, shielded_from_macros
from .c_parameters import Array, Kind, Parameter, Struct, TensorList

# Gives the C type of a tensor, a list of tensors or a struct from that and its parameter's name.
TypeNamer = Callable[[Kind, str], str]

_INTEGERS = {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
# cuda_bf16.h gives the class to C++ alone. A typedef may be repeated, so several headers can hold this.
_BFLOAT_TYPEDEF = f"""
#include <cuda_bf16.h>
#ifdef __cplusplus
typedef __nv_bfloat16 {BFLOAT};
#else
typedef __nv_bfloat16_raw {BFLOAT};
#endif
"""


class Place(NamedTuple):
    """A C expression for a value within a parameter."""

    expression: str
    label: str  # The same, as messages and comments show it.
    is_pointer: bool = False  # The expression gives its address.

    def member(self, name: str) -> "Place":
        return Place(f"{self.expression}{'->' if self.is_pointer else '.'}{name}", f"{self.label}.{name}")

    def item(self, index: int) -> "Place":
        return Place(f"{self.expression}[{index}]", f"{self.label}[{index}]")

    @property
    def address(self) -> str:
        return self.expression if self.is_pointer else f"&{self.expression}"


class CParameter:
    def __init__(self, described: Parameter, name: str, type_name: TypeNamer) -> None:
        self.name = name
        self.kind = described.kind
        self.types: dict[str, str] = {}  # Each type's name and typedef, in the order that C needs.
        self.identifiers = [name]
        self._type_name = type_name
        self.c_type = self._declare(self.kind, described.name)

    @property
    def _is_struct_or_sequence(self) -> bool:
        return isinstance(self.kind, Struct) and self.kind.as_sequence is not None

    @property
    def is_by_address(self) -> bool:
        return not isinstance(self.kind, Scalar | Pointer)

    @property
    def declaration(self) -> str:
        if self._is_struct_or_sequence:
            return f"void *{self.name}"
        return _declared(self.c_type, f"*{self.name}" if self.is_by_address else self.name)

    def values(self) -> list[tuple[Place, Scalar | Pointer | Tensor]]:
        """In the order in which the object takes their addresses."""
        expression = f"(({self.c_type} *){self.name})" if self._is_struct_or_sequence else self.name
        return list(_values(self.kind, Place(expression, self.name, self.is_by_address)))

    def addresses(self) -> list[str]:
        return [place.address for place, _ in self.values()]

    def _declare(self, kind: Kind, name: str) -> str:
        """The C type, or for an array that of its elements."""
        if isinstance(kind, Pointer):
            return "void *"
        if isinstance(kind, Scalar | Array):
            if kind.c_type == BFLOAT:
                self.types[BFLOAT] = _BFLOAT_TYPEDEF
            return kind.c_type
        names = []
        if isinstance(kind, Tensor):
            members = ["void *data", *(_group(*each) for each in kind.groups().items())]
        elif isinstance(kind, TensorList):
            members = [f"{self._declare(kind.elements[0], name)} elements[{len(kind.elements)}]", "int32_t count"]
        else:
            if kind.as_sequence:
                self._declare(kind.as_sequence, name)
            names, members = _field_names(kind), []
            for field, member in zip(kind.fields, names, strict=True):
                length = f"[{len(field.kind.elements)}]" if isinstance(field.kind, Array) else ""
                members.append(_declared(self._declare(field.kind, f"{name}_{field.name}"), member + length))
        c_type = self._type_name(kind, name)
        while c_type in self.types:  # As for the fields `a_b` and `a.b`.
            c_type += "_"
        typedef = "\n".join(["", "typedef struct {", *(f"    {each};" for each in members), f"}} {c_type};", ""])
        self.types[c_type] = shielded_from_macros(typedef, names)
        self.identifiers += names
        return c_type


def c_parameters(described: Sequence[Parameter], type_name: TypeNamer, own_names: set[str]) -> list[CParameter]:
    """With names that C accepts in a function whose body uses `own_names`."""
    types = {CParameter(each, "", type_name).c_type for each in described}
    names = parameter_names([each.name for each in described], own_names | types)
    return [CParameter(each, name, type_name) for each, name in zip(described, names, strict=True)]


def extents(tensor: Tensor, place: Place) -> Iterator[tuple[Place, Scalar]]:
    """The dynamic sizes, and then the dynamic strides."""
    for name, group in tensor.groups().items():
        for index, each in enumerate(group):
            yield place.member(name).item(index) if _is_array(group) else place.member(name).member(f"d{index}"), each


def _values(kind: Kind, place: Place) -> Iterator[tuple[Place, Scalar | Pointer | Tensor]]:
    if isinstance(kind, Struct):
        for field, name in zip(kind.fields, _field_names(kind), strict=True):
            yield from _values(field.kind, place.member(name))
    elif isinstance(kind, TensorList):
        yield from ((place.member("elements").item(index), each) for index, each in enumerate(kind.elements))
    elif isinstance(kind, Array):
        yield from ((place.item(index), each) for index, each in enumerate(kind.elements))
    else:
        yield place, kind


def _field_names(struct: Struct) -> list[str]:
    return parameter_names([field.name for field in struct.fields], _INTEGERS)


def _is_array(group: list[Scalar]) -> bool:
    return len(set(group)) == 1


def _group(name: str, group: list[Scalar]) -> str:
    if _is_array(group):
        return f"{group[0].c_type} {name}[{len(group)}]"
    return f"struct {{ {' '.join(f'{each.c_type} d{index};' for index, each in enumerate(group))} }} {name}"


def _declared(c_type: str, name: str) -> str:
    return c_type + name if c_type.endswith("*") else f"{c_type} {name}"
