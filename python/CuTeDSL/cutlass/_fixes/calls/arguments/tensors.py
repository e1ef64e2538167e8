"""Passing a tensor or a pointer, with the comparison kept off the path of most calls."""

import ctypes
import sys
from collections.abc import Collection
from typing import Any

from cutlass_dsl_fixed.signature.parameters import Pointer, Tensor

from .memory import Compiled, Given
from .mismatch import MismatchError, in_words
from .scalars import Packer, number_in

_MOST_LAYOUTS = 4096
_word_at = ctypes.c_uint64.from_address


def memory_packer(part: Pointer | Tensor, uses: Collection[str], left_to_the_dsl: Packer) -> Packer:
    from cutlass.cute.runtime import TensorAdapter, _Pointer, _Tensor

    compiled = Compiled(part, uses)
    alignment, reads_the_descriptor = compiled.alignment, compiled.reads_the_descriptor
    check = sys.intern(f"{part} {uses}")  # Under which a tensor remembers that it has passed, with its dtype then.
    layouts: dict[tuple[Any, ...], Any] = {}  # That have passed, each with its descriptor.
    pointer_dtypes, array_types = set(), set()

    def first_sight(tensor: Any, dtype: Any) -> Any:
        """dtype: anything that settles the element type. To ask the DSL for that costs more than all the rest."""
        was_passed_before = tensor._c_pointers_cache
        pointers = tensor.__c_pointers__()  # First, since the marks on strides are settled only now.
        try:
            native = tensor._dltensor_wrapper
            if reads_the_descriptor:
                marks = native.get_dynamic_shapes_mask(), native.get_dynamic_strides_mask(), tensor._use_32bit_stride
            else:
                marks = None
            key = dtype or native.dtype, native.shape, native.stride, marks
        except AttributeError:  # Libraries keep the descriptor and drop the wrapper, to let go of the memory's owner.
            return pointers
        if (descriptor := layouts.get(key)) is None:
            compiled.check_a_tensor(given := Given.of(tensor))
            if len(layouts) >= _MOST_LAYOUTS:
                layouts.clear()
            descriptor = layouts[key] = given.descriptor()
        # The DSL has checked what the tensor claims. `data_ptr` would not do, as it lacks DLPack's byte offset.
        is_in_doubt = (tensor._assumed_align or 1) % alignment
        if is_in_doubt and (address := _word_at(pointers[0]).value) % alignment and 0 not in native.shape:
            raise compiled.misaligned(address)
        if was_passed_before and reads_the_descriptor:
            _refuse_an_outdated_descriptor(compiled, pointers[0], *descriptor)
        return pointers

    def pack(value: Any, kept: list[Any]) -> Any:
        kind = type(value)
        if kind is _Tensor:
            if not uses:
                return value.__c_pointers__()
            dtype, passed = value._dtype, getattr(value, "_checks_passed", None)
            if passed and passed.get(check, check) is dtype:
                return value._c_pointers_cache or value.__c_pointers__()
            pointers = first_sight(value, dtype)
            value._checks_passed = {**passed, check: dtype} if passed else {check: dtype}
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
            return first_sight(adapted._arg, (value.dtype,))
        if kind is TensorAdapter:
            return pack(value._arg, kept)
        if isinstance(value, tuple | list) or (uses and number_in(value) is not None and not _is_64_bits_wide(value)):
            raise MismatchError(compiled.name, compiled.in_words, in_words(value))
        count = len(kept)
        pointers = left_to_the_dsl(value, kept)
        if len(kept) > count and type(kept[-1]) is TensorAdapter:
            array_types.update([kind] if hasattr(value, "dtype") else [])
            first_sight(kept[-1]._arg, None)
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
