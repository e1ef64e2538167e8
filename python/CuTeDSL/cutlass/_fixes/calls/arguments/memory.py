"""Comparing a tensor or a pointer with the one that was compiled, as far as the program can notice.

A tensor is passed as a descriptor: its address, its dynamic extents and its dynamic strides. All else is compiled in.
"""

import struct
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from cutlass_dsl_fixed.signature.parameters import Described, Pointer, Scalar, Tensor

from .mismatch import MismatchError
from .scalars import dtype_named

# What a program can do with a tensor. To recast its iterator, or make an integer of it, uses the address alone.
ADDRESS, ELEMENTS, SHAPE, STRIDE = ALL_USES = "address", "elements", "shape", "stride"

_BYTES = ("Int8", "Uint8", "Boolean")
_READ_ALIKE = (_BYTES, ("Float32", "TFloat32"), *((f"Int{bits}", f"Uint{bits}") for bits in (16, 32, 64, 128)))
_CODES = {32: "i", 64: "q"}
_INT32, _INT64 = Scalar("int32_t"), Scalar("int64_t")


def extent_use(mode: int) -> str:
    """The program goes over all of this mode, as `cute.size`, tiling and a whole load do."""
    return f"extent {mode}"


def every_use(part: Described) -> list[str]:
    return [*ALL_USES, *map(extent_use, range(len(part.shape) if isinstance(part, Tensor) else 0))]


class Given(NamedTuple):
    """All that the comparison reads of a tensor, but its address."""

    dtype: Any
    shape: tuple[int, ...]
    stride: tuple[int, ...]
    is_dynamic_extent: tuple[int, ...]
    is_dynamic_stride: tuple[int, ...]
    has_32_bit_strides: bool

    @classmethod
    def of(cls, tensor: Any) -> "Given":
        marks = tensor.dynamic_shapes_mask, tensor.dynamic_strides_mask
        dtype = tensor._dtype or tensor._dltensor_wrapper.dtype
        return cls(dtype, tensor.shape, tensor.stride, *marks, tensor._use_32bit_stride)

    def modes(self) -> tuple[list[int | Scalar], list[int | Scalar]]:
        """The shape and the stride, as a description has them."""
        dynamic = _INT32 if self.has_32_bit_strides else _INT64
        return (
            [_INT32 if mark else each for each, mark in zip(self.shape, self.is_dynamic_extent, strict=True)],
            [dynamic if mark else each for each, mark in zip(self.stride, self.is_dynamic_stride, strict=True)],
        )

    def descriptor(self) -> tuple[struct.Struct, tuple[int, ...]]:
        """Its format, and the numbers that follow the address."""
        marked = zip(self.shape + self.stride, self.is_dynamic_extent + self.is_dynamic_stride, strict=True)
        return _format(*self.modes()), tuple(number for number, mark in marked if mark)


def _format(*groups: Sequence[int | Scalar]) -> struct.Struct:
    """Each group is a C struct of its own, and "0q" pads as one with a 64-bit member is."""
    codes = ("".join(_CODES[mode.bits] for mode in group if isinstance(mode, Scalar)) for group in groups)
    return struct.Struct("8x" + "".join(f"0q{each}0q" if "q" in each else each for each in codes))


def _layout_in_words(shape: Sequence[int | Scalar], stride: Sequence[int | Scalar]) -> str:
    def word(mode: int | Scalar) -> str:
        if isinstance(mode, int):
            return str(mode)
        facts = [fact for fact in (f"i{mode.bits}", f"div={mode.divisibility}") if fact not in ("i32", "div=1")]
        return f"?{{{' '.join(facts)}}}" if facts else "?"

    return ":".join(f"({','.join(map(word, each))})" for each in (shape, stride))


class Compiled:
    def __init__(self, part: Pointer | Tensor, uses: Collection[str]) -> None:
        data = part.data if isinstance(part, Tensor) else part
        self._shape, self._stride = (part.shape, part.stride) if isinstance(part, Tensor) else ((), ())
        self.name, self._dtype, self._storage, self._uses = part.name, data.dtype, data.storage, uses
        self._has_a_layout = isinstance(part, Tensor) and (SHAPE in uses or STRIDE in uses)
        self.alignment = data.stated_alignment if ADDRESS in uses else 1
        read = [*(self._shape if SHAPE in uses else ()), *(self._stride if STRIDE in uses else ())]
        self.reads_the_descriptor = any(isinstance(mode, Scalar) for mode in read)
        layout = f"tensor {_layout_in_words(self._shape, self._stride)}" if isinstance(part, Tensor) else "pointer"
        self.in_words = f"as the {self._dtype} {layout}"

    def check_a_pointer(self, dtype: Any) -> None:
        """Programs pass a workspace as bytes."""
        if self.reads_the_descriptor or not (dtype.__name__ in _BYTES or self._takes(dtype)):
            raise MismatchError(self.name, self.in_words, f"a pointer to {dtype.__name__}")

    def misaligned(self, address: int) -> MismatchError:
        way_out = "Align the memory, or compile with a smaller assumed_align."
        return MismatchError(
            self.name, f"with an alignment of {self.alignment} bytes", f"address {address:#x}", way_out
        )

    def check_a_tensor(self, given: Given) -> None:
        if not (0 in given.shape or self._takes(given.dtype)):
            reason: str | None = "the element type differs"
        else:
            reason = self._layout_fault(given) if self._has_a_layout else None
        if reason:
            marked, actual = _layout_in_words(*given.modes()), _layout_in_words(given.shape, given.stride)
            words = actual if marked == actual else f"{actual}, marked {marked}"
            raise MismatchError(self.name, self.in_words, f"the {given.dtype.__name__} tensor {words}: {reason}")

    def _takes(self, dtype: Any) -> bool:
        compiled, name = dtype_named(self._dtype), dtype.__name__
        if compiled is None or name in (self._dtype, self._storage) or ADDRESS not in self._uses:
            return True
        if any(name in names and (self._dtype in names or self._storage in names) for names in _READ_ALIKE):
            return True
        # Bytes are the storage of the narrow types, for which libraries have none of their own.
        if (name in _BYTES and compiled.width <= 8) or (self._dtype in _BYTES and dtype.width <= 8):
            return True
        return ELEMENTS not in self._uses and (not self._has_a_layout or dtype.width == compiled.width)

    def _layout_fault(self, given: Given) -> str | None:
        if (pairs := self._paired_modes(given.shape)) is None:
            return "the rank differs"
        shape, stride = self._as_the_code_reads(given)
        is_empty = any(given.shape[theirs] == 0 == shape[ours] for ours, theirs in pairs)
        # Bytes that hold a narrower type count in other units, so their static numbers say nothing.
        compiled = dtype_named(self._dtype)
        is_packed = compiled is not None and (1 < compiled.width < 8) != (1 < given.dtype.width < 8)
        for ours, theirs in pairs:
            extent = given.shape[theirs]
            if SHAPE in self._uses:
                mode, is_excused = self._shape[ours], is_empty or is_packed
                if isinstance(mode, Scalar) and shape[ours] != extent:
                    return _MISREAD.format(f"extent {theirs}")
                if not is_excused and isinstance(mode, Scalar) and extent % mode.divisibility:
                    return f"extent {theirs} is no multiple of {mode.divisibility}"
                if not is_excused and type(mode) is int and extent < mode and extent_use(ours) in self._uses:
                    return f"extent {theirs} is too short"
            is_walked = 0 not in given.shape and extent > 1 and self._shape[ours] not in (0, 1)
            if STRIDE in self._uses and is_walked:
                mode, step = self._stride[ours], given.stride[theirs]
                if isinstance(mode, Scalar) and stride[ours] != step:
                    return _MISREAD.format(f"stride {theirs}")
                if not is_packed and isinstance(mode, Scalar) and step % mode.divisibility:
                    return f"stride {theirs} is no multiple of {mode.divisibility}"
                if not is_packed and type(mode) is int and step != mode:
                    return f"stride {theirs} differs"
        return None

    def _paired_modes(self, shape: tuple[int, ...]) -> list[tuple[int, int]] | None:
        """Each compiled mode with the given one. Where ranks differ, extents of 1 are left out, from the last."""
        ours, theirs = [*range(len(self._shape))], [*range(len(shape))]
        longer, extents = (ours, self._shape) if len(ours) > len(theirs) else (theirs, shape)
        for index in reversed(range(len(extents))):
            if len(ours) != len(theirs) and extents[index] == 1:
                longer.remove(index)
        return [*zip(ours, theirs, strict=True)] if len(ours) == len(theirs) else None

    def _as_the_code_reads(self, given: Given) -> tuple[list[int | Scalar], list[int | Scalar]]:
        """The shape and the stride, with the dynamic numbers taken from the given tensor's descriptor."""
        (written, numbers), read = given.descriptor(), _format(self._shape, self._stride)
        # Its padding, and what lies beyond its end, may hold anything. No tensor has the numbers that stand for it.
        pairs = zip(written.pack(*numbers), written.pack(*[-1] * len(numbers)), strict=True)
        descriptor = bytes(byte if is_written else 0x80 for byte, is_written in pairs)
        found = iter(read.unpack_from(descriptor + b"\x80" * read.size))
        shape = [next(found) if isinstance(mode, Scalar) else mode for mode in self._shape]
        return shape, [next(found) if isinstance(mode, Scalar) else mode for mode in self._stride]


_MISREAD = "{} would be misread, as the dynamic extents and strides, or their widths, are not the compiled ones"
