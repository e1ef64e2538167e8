"""The C parameters of a compiled function, as data.

Two are equal when one C argument serves both. What the code assumes of the values, such as alignment, is left out of
that, since one arch may ask more of an argument than another.
"""

from dataclasses import dataclass, field

HALF, BFLOAT = "__half_raw", "cute_dsl_bfloat16_t"


@dataclass(frozen=True)
class Scalar:
    """A number or a CUDA handle, or a tensor's dynamic size or stride."""

    c_type: str
    dtype: str = field(default="", compare=False)
    divisibility: int = field(default=1, compare=False)
    symbol: int | None = field(default=None, compare=False)  # Equal for those that came from one `sym_int`.


@dataclass(frozen=True)
class Pointer:
    dtype: str
    alignment: int = field(compare=False)


@dataclass(frozen=True)
class Tensor:
    """The object reads `{pointer, {shapes}, {strides}}`: the dynamic values only, each group padded as a struct."""

    data: Pointer
    shape: tuple[int | Scalar, ...]
    stride: tuple[int | Scalar, ...]

    def groups(self) -> dict[str, list[Scalar]]:
        both = {"dynamic_shapes": self.shape, "dynamic_strides": self.stride}
        dynamic = {name: [each for each in group if isinstance(each, Scalar)] for name, group in both.items()}
        return {name: group for name, group in dynamic.items() if group}


@dataclass(frozen=True)
class TensorList:
    """Tensors that have the same `groups`."""

    elements: tuple[Tensor, ...]


@dataclass(frozen=True)
class Array:
    c_type: str
    elements: tuple[Scalar, ...]


@dataclass(frozen=True)
class Struct:
    """The run-time fields of a named tuple or a dataclass."""

    fields: tuple["Parameter", ...]
    # The DSL's own header takes some named tuples as a sequence of the same layout, so `export_to_c`'s accepts both.
    as_sequence: TensorList | Array | None = field(default=None, compare=False)


Kind = Scalar | Pointer | Tensor | TensorList | Array | Struct


@dataclass(frozen=True)
class Parameter:
    name: str  # As in Python.
    kind: Kind


def without_sequences(kind: Kind) -> Kind:
    """The same, with every struct accepted only as a struct."""
    if not isinstance(kind, Struct):
        return kind
    return Struct(tuple(Parameter(each.name, without_sequences(each.kind)) for each in kind.fields))


def leaves(kind: Kind) -> list[Scalar | Pointer | Tensor]:
    """The values that the object reads, in its order."""
    if isinstance(kind, Struct):
        return [leaf for each in kind.fields for leaf in leaves(each.kind)]
    return list(kind.elements) if isinstance(kind, Array | TensorList) else [kind]
