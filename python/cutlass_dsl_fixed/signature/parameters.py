"""What a compile made of each example argument, as plain data that keeps no example alive.

Two scalars, pointers or tensors are equal when one C argument serves both. What the code assumes of the values, such as
alignment, is left out of that, since one arch may ask more of an argument than another.
"""

from dataclasses import dataclass, field
from typing import Any

HALF, BFLOAT = "__half_raw", "cute_dsl_bfloat16_t"
C_TYPES = {f"{kind}{bits}": f"{kind.lower()}{bits}_t" for kind in ("Int", "Uint") for bits in (8, 16, 32, 64)}
C_TYPES |= {"Boolean": "uint8_t", "Float16": HALF, "BFloat16": BFLOAT}
C_TYPES |= {"Float32": "float", "TFloat32": "float", "Float64": "double"}


@dataclass(frozen=True, kw_only=True)
class Described:
    """An argument, or a part of one."""

    name: str = field(default="", compare=False)  # As a program would write it.
    count: int = 1  # How many of the host function's parameters it stands for.


@dataclass(frozen=True)
class Scalar(Described):
    """A number or a CUDA handle, or a tensor's dynamic size or stride."""

    c_type: str  # Empty for a number that C has no type for.
    dtype: str = field(default="", compare=False)
    divisibility: int = field(default=1, compare=False)
    symbol: int | None = field(default=None, compare=False, repr=False)  # Equal for those from one `sym_int`.
    truncates: bool = field(default=False, compare=False)  # Its dtype is from an annotation, which drops a fraction.

    @property
    def bits(self) -> int:
        """Of a dynamic size or stride."""
        return 64 if self.c_type == "int64_t" else 32


@dataclass(frozen=True)
class Pointer(Described):
    dtype: str
    storage: str = field(compare=False)  # The dtype before a program set another.
    alignment: int = field(compare=False)
    stated_alignment: int = field(compare=False)  # 1 where the type states none, and so has that of its elements.


@dataclass(frozen=True)
class Tensor(Described):
    """The code reads `{pointer, {shapes}, {strides}}`: the dynamic values only, each group padded as a struct."""

    data: Pointer
    shape: tuple[int | Scalar, ...]
    stride: tuple[int | Scalar, ...]

    def groups(self) -> dict[str, list[Scalar]]:
        both = {"dynamic_shapes": self.shape, "dynamic_strides": self.stride}
        dynamic = {name: [each for each in group if isinstance(each, Scalar)] for name, group in both.items()}
        return {name: group for name, group in dynamic.items() if group}


@dataclass(frozen=True)
class Constant(Described):
    value: Any  # None if it has none that can be compared.
    is_none: bool


@dataclass(frozen=True)
class Group(Described):
    parts: tuple[Described, ...]
    fields: tuple[str, ...] = ()  # Where the parts are taken by name, and not by position.
    is_named_tuple: bool = False


@dataclass(frozen=True)
class Opaque(Described):
    """An object that has its own way to be passed."""

    tensors: tuple[tuple[str, int, Described], ...] = ()  # Each after its attribute and its place in `count`.
    is_last: bool = True  # No later argument passes anything.


def leaves_of(part: Described) -> list[Described]:
    return [leaf for each in part.parts for leaf in leaves_of(each)] if isinstance(part, Group) else [part]
