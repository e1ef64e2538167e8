"""Arguments in the form in which the DSL passes them. They are cheaper than its own, which pays for the checks."""

import ctypes
import functools
import math
from collections.abc import Callable
from ctypes import addressof, c_void_p
from typing import Any


def representation(dtype: Any) -> tuple[Any, Callable[[Any], Any], float, float]:
    """A Python type, what packs it, and the range in which it needs no second look."""
    if dtype.width == 1:
        return bool, _packed(ctypes.c_bool), 0, 1
    if dtype.is_integer:
        c_type = getattr(ctypes, f"c_{'int' if dtype.signed else 'uint'}{dtype.width}", None)
        return int, _packed(c_type) if c_type else dtype, dtype.min, dtype.max
    if dtype.__name__ == "Float32":
        return float, _packed(ctypes.c_float), -3e38, 3e38
    return float, _packed(ctypes.c_double) if dtype.width == 64 else dtype, -math.inf, math.inf


def stream_packer(example: Any) -> Callable[[Any], Any] | None:
    """For a stream beside scalars. None for any other example."""
    from cuda.bindings.driver import CUstream

    packed = _packed(ctypes.c_uint64)
    is_a_stream = type(example) is CUstream or type(example).__name__ in ("_FakeStream", "FakeStream")
    return (lambda value: packed(int(value)) if type(value) is CUstream else value) if is_a_stream else None


@functools.cache
def _packed(c_type: Any) -> Any:
    def c_pointers(self: Any) -> list[c_void_p]:
        pointer: Any = c_void_p(addressof(self))
        pointer.target = self
        return [pointer]

    return type(c_type.__name__, (c_type,), {"__c_pointers__": c_pointers, "__slots__": ()})


class PackedSequence(list[Any]):
    def __c_pointers__(self) -> list[c_void_p]:
        return [pointer for item in self if item is not None for pointer in item.__c_pointers__()]
