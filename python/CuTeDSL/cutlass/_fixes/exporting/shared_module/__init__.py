"""Two users of one exported object each load a module, and one's unload breaks the other's calls.

The object keeps its kernels' handles in globals, so with a library for each user, one's unload breaks the others.
With this fix they share one library, which the last to leave unloads.
Users may be in different plug-ins, so the object itself counts them. It gains no symbol for that: `cuda_init` takes a
request in the place where it would put a new library. A request is two pointers.

    {ACQUIRE, 1}        gives {the shared library, 0}
    {RELEASE, library}  gives {0, that library if the caller must now unload it, or else 0}

An object that knows nothing of requests puts a new library in the first, and leaves the second.
"""

import ctypes
import functools
import sys
import weakref
from collections.abc import Callable
from typing import Any

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone, LoaderText
from cutlass_dsl_fixed.util.locks import ForkSafeLock
from cutlass_dsl_fixed.util.overrides import AttributeOverride

from .counting import ACQUIRE, LOADER, RELEASE, counting_init

_shared: "weakref.WeakValueDictionary[int, _SharedLibrary]" = weakref.WeakValueDictionary()
_loading = ForkSafeLock()


@step(targets.CLONE)
def count_users_in_the_object(clone: Clone) -> None:
    name = f"{clone.prefix}_cuda_init"
    if not clone.is_for_tvm_ffi and name in host_ir.functions(clone.module):
        host_ir.prepend_to_function(clone.module, name, counting_init(name))


@step(targets.DECLARE_LOADER)
def load_and_unload_through_the_count(loader: LoaderText) -> None:
    loader.text = LOADER.format(prefix=loader.prefix, acquire=ACQUIRE, release=RELEASE, text=loader.text)


class _SharedLibrary(list[Any]):
    """The `cuda_library` of every Python function of one object. Python counts those, and the object counts this."""

    def __init__(self, cuda_init: Any, engine: Any) -> None:
        from cuda.bindings.runtime import cudaLibrary_t
        from cutlass.cutlass_dsl.cuda_jit_executor import CudaDialectJitModule

        self._cuda_init = cuda_init
        self._new_module = functools.partial(CudaDialectJitModule, engine, None, None)
        self.status, self.handle, self._is_uncounted = self._request(ACQUIRE, 1)
        self += [cudaLibrary_t(self.handle)] if self.status == 0 else []

    def _request(self, *words: int) -> tuple[int, int, int]:
        request, status = (ctypes.c_uint64 * 2)(*words), ctypes.c_int32()
        address = ctypes.pointer(request)
        self._cuda_init((ctypes.c_void_p * 2)(ctypes.addressof(address), ctypes.addressof(status)))
        return status.value, request[0], request[1]

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if self and not is_finalizing() and (self._is_uncounted or self._request(RELEASE, self.handle)[2]):
            self._new_module(list(self))  # Which unloads it as it goes, in this release's way.


@wraps("cutlass.cutlass_dsl.cuda_jit_executor:CudaDialectJitCompiledFunction._load_cuda_library")
def share_a_loaded_objects_library(self: Any, *, original: Original) -> list[Any]:
    if not self.load_from_binary:
        return original(self)
    cuda_init, load_to_device = self._get_cuda_init_and_load()
    key = ctypes.cast(cuda_init, ctypes.c_void_p).value or 0
    with _loading.current:
        if library := _shared.get(key):
            return library
        new = _SharedLibrary(cuda_init, self.engine)

        def hand_over(packed: Any) -> None:
            ctypes.POINTER(ctypes.c_uint64).from_address(packed[0])[0] = new.handle
            ctypes.c_int32.from_address(packed[1]).value = new.status

        original(AttributeOverride(self, _get_cuda_init_and_load=lambda: (hand_over, load_to_device)))
        _shared[key] = new
        return new


@wraps("cutlass.cutlass_dsl.cuda_jit_executor:CudaDialectJitModule.unload")
def leave_a_shared_library_to_its_last_user(self: Any, *, original: Original) -> None:
    if hasattr(self.cuda_library, "handle"):  # Not by its class, whose name may be gone when Python exits.
        self.cuda_library = []
    original(self)
