"""Passing a tensor or a pointer, with the comparison kept off the path of most calls."""

import ctypes
import sys
from collections.abc import Collection
from typing import Any

from .description import Described
from .memory import Compiled, Given
from .mismatch import MismatchError, in_words
from .scalars import Packer, number_in

_MOST_LAYOUTS = 4096


def memory_packer(part: Described, uses: Collection[str], left_to_the_dsl: Packer) -> Packer:
    from cutlass.cute.runtime import TensorAdapter, _Pointer, _Tensor

    compiled = Compiled(part, uses)
    alignment, reads_the_descriptor = compiled.alignment, compiled.reads_the_descriptor
    check = sys.intern(f"{part} {uses}")  # Under which a tensor remembers that it has passed, with its dtype then.
    layouts: dict[tuple[Any, ...], Any] = {}  # That have passed, each with its descriptor.
    pointer_dtypes, array_types = set(), set()

    def first_sight(tensor: Any) -> Any:
        was_passed_before = tensor._c_pointers_cache is not None
        pointers = tensor.__c_pointers__()  # First, since the marks on strides are settled only now.
        native = tensor._dltensor_wrapper
        given = (
            tensor._dtype or native.dtype,
            native.shape,
            native.stride or tensor.stride,
            native.get_dynamic_shapes_mask(),
            native.get_dynamic_strides_mask(),
            tensor._use_32bit_stride,
        )
        if (descriptor := layouts.get(given)) is None:
            compiled.check_a_tensor(Given(*given))
            if len(layouts) >= _MOST_LAYOUTS:
                layouts.clear()
            descriptor = layouts[given] = Given(*given).descriptor()
        if native.data_ptr % alignment and 0 not in native.shape:
            raise compiled.misaligned(native.data_ptr)
        if was_passed_before and reads_the_descriptor:
            _refuse_an_outdated_descriptor(compiled, pointers[0], *descriptor)
        return pointers

    def pack(value: Any, kept: list[Any]) -> Any:
        kind = type(value)
        if kind is _Tensor:
            passed = getattr(value, "_checks_passed", None)
            if passed is None:
                passed = value._checks_passed = {}
            elif passed.get(check, check) is value._dtype:
                return value._c_pointers_cache
            pointers = first_sight(value)
            passed[check] = value._dtype
            return pointers
        if kind is _Pointer:
            if value._dtype not in pointer_dtypes and value._pointer:
                compiled.check_a_pointer(value._dtype)
                pointer_dtypes.add(value._dtype)
            if value._pointer % alignment:
                raise compiled.misaligned(value._pointer)
            return value.__c_pointers__()
        if kind in array_types:
            kept.append(adapted := TensorAdapter(value))
            return first_sight(adapted._arg)
        if kind is TensorAdapter:
            return pack(value._arg, kept)
        if isinstance(value, tuple | list) or (uses and number_in(value) is not None and not _is_64_bits_wide(value)):
            raise MismatchError(compiled.name, compiled.in_words, in_words(value))
        count = len(kept)
        pointers = left_to_the_dsl(value, kept)
        if len(kept) > count and type(kept[-1]) is TensorAdapter:
            array_types.add(kind)
            first_sight(kept[-1]._arg)
        return pointers

    return pack


def _is_64_bits_wide(number: Any) -> bool:
    """Such a number can stand for an address."""
    return getattr(number, "width", 0) == 64


def _refuse_an_outdated_descriptor(compiled: Compiled, address: int, form: Any, numbers: tuple[int, ...]) -> None:
    """The DSL makes a tensor's descriptor once, at its first compile or call."""
    if form.unpack(ctypes.string_at(address, form.size)) != numbers:
        given = "a tensor that was marked dynamic after its first use"
        raise MismatchError(compiled.name, compiled.in_words, given, "Wrap it anew with from_dlpack, and mark that.")
