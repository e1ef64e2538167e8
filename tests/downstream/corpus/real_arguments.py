"""Arguments that a function can be called with, in place of the fake ones that it was compiled for."""

import torch
from cuda.bindings import driver
from cutlass.cute import SymInt, runtime

from .imaginary_gpu import ALIGNMENT

STORAGE = {8: torch.int8, 16: torch.int16, 32: torch.int32, 64: torch.int64}


class NoRealTensor(Exception):
    """`from_dlpack` cannot give every mixture of static and dynamic numbers."""


def real(value, batch):
    """Each dynamic extent becomes `batch` times its divisibility."""
    if type(value) in (list, tuple):
        return type(value)(real(each, batch) for each in value)
    if isinstance(value, runtime._FakeStream):
        return driver.CUstream(0)
    return _tensor_like(value, batch) if isinstance(value, runtime._FakeTensor) else value


def _tensor_like(fake, batch):
    shape = [batch * each.divisibility if isinstance(each, SymInt) else each for each in fake.shape]
    stride = [0 if isinstance(each, SymInt) else each for each in fake.stride]
    for mode in reversed(range(len(shape))):
        if isinstance(symbol := fake.stride[mode], SymInt):
            span = _span(shape, stride)
            stride[mode] = span + -span % symbol.divisibility
    storage = STORAGE[max(fake.element_type.width, 8)]
    alignment = max(fake._assumed_align or 1, ALIGNMENT)
    memory = torch.empty_strided([_span(shape, stride) + alignment], [1], dtype=storage)  # Its pages stay untouched.
    view = memory.as_strided(shape, stride, -memory.data_ptr() % alignment // storage.itemsize)
    stride_widths = {each.width for each in fake.stride if isinstance(each, SymInt)}
    tensor = runtime.from_dlpack(view, assumed_align=alignment, use_32bit_stride=stride_widths == {32})
    tensor.element_type = fake.element_type
    if all(fake.dynamic_shapes_mask) and fake.stride.count(1) == 1:
        tensor.mark_layout_dynamic(fake.stride.index(1))
    elif any(fake.dynamic_shapes_mask) and _span(shape, stride) == view.numel():
        order = tuple(sorted(range(len(shape)), key=lambda mode: (-stride[mode], shape[mode] == 1)))
        for mode in (mode for mode, is_dynamic in enumerate(fake.dynamic_shapes_mask) if is_dynamic):
            tensor.mark_compact_shape_dynamic(mode, order)
    tensor.__c_pointers__()  # This settles the marks on strides.
    has_wide_extents = any(isinstance(each, SymInt) and each.width == 64 for each in fake.shape)
    if _marks(tensor) != _marks(fake) or has_wide_extents or len(stride_widths) > 1:
        raise NoRealTensor(str(fake))
    return tensor


def _span(shape, stride):
    return 1 + sum((extent - 1) * step for extent, step in zip(shape, stride, strict=True))


def _marks(tensor):
    return [*tensor.dynamic_shapes_mask, *tensor.dynamic_strides_mask]
