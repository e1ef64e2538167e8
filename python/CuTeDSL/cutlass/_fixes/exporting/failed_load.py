"""After one failed load, the next call of any TVM-FFI function that is not yet loaded never returns.

The runtime's loader keeps its lock when a load fails, so each TVM-FFI function gets a loader of its own. That does what
the runtime's does: it makes one library for all devices, which is good if any device takes it, and leaves the handle in
`state` for the runtime to unload.
"""

from typing import Any

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import Original, wraps

_LOAD_ONCE = "cuda_dialect_init_library_once"
# It calls by name the functions whose addresses it gets, because the DSL cannot export an indirect call.
_SOURCE = f"""
llvm.func @cuda_init(!llvm.ptr) -> i32
llvm.func @cuda_load_to_device(!llvm.ptr, i32) -> i32
llvm.func @_cudaGetDeviceCount(!llvm.ptr) -> i32
llvm.func @_cudaLibraryUnload(!llvm.ptr) -> i32
llvm.func @cuda_dialect_get_error_name(i32) -> !llvm.ptr
llvm.func @TVMFFIErrorSetRaisedFromCStrParts(!llvm.ptr, !llvm.ptr, i32)
{host_ir.mutex("load.lock")}
llvm.mlir.global private constant @load.kind("RuntimeError\\00")
llvm.mlir.global private constant @load.text("Got Cuda Runtime Error: \\00")

llvm.func internal @{_LOAD_ONCE}(%state: !llvm.ptr, %0: !llvm.ptr, %1: !llvm.ptr, %2: !llvm.ptr) -> i32 {{
    %null = llvm.mlir.zero : !llvm.ptr
    %zero = llvm.mlir.constant(0 : i32) : i32
    %one = llvm.mlir.constant(1 : i32) : i32
    %two = llvm.mlir.constant(2 : i32) : i32
    %lock = llvm.mlir.addressof @load.lock : !llvm.ptr
    %library = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
    %count = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
    %parts = llvm.alloca %two x !llvm.ptr : (i32) -> !llvm.ptr
    %seen = llvm.load %state atomic acquire {{alignment = 8}} : !llvm.ptr -> !llvm.ptr
    %is_loaded = llvm.icmp "ne" %seen, %null : !llvm.ptr
    llvm.cond_br %is_loaded weights([2000, 1]), ^ready, ^lock
^ready:
    llvm.return %zero : i32
^lock:
    %locked = llvm.call @pthread_mutex_lock(%lock) : (!llvm.ptr) -> i32
    %seen_again = llvm.load %state : !llvm.ptr -> !llvm.ptr
    %was_loaded = llvm.icmp "ne" %seen_again, %null : !llvm.ptr
    llvm.cond_br %was_loaded, ^unlock(%zero : i32), ^create
^create:
    llvm.store %null, %library : !llvm.ptr, !llvm.ptr
    %created = llvm.call @cuda_init(%library) : (!llvm.ptr) -> i32
    %is_created = llvm.icmp "eq" %created, %zero : i32
    llvm.cond_br %is_created, ^count, ^fail(%created : i32)
^count:
    %handle = llvm.load %library : !llvm.ptr -> !llvm.ptr
    %counted = llvm.call @_cudaGetDeviceCount(%count) : (!llvm.ptr) -> i32
    %is_counted = llvm.icmp "eq" %counted, %zero : i32
    %no_device = llvm.mlir.constant(100 : i32) : i32
    llvm.cond_br %is_counted, ^next(%zero, %no_device : i32, i32), ^discard(%counted : i32)
^next(%device: i32, %status: i32):
    %devices = llvm.load %count : !llvm.ptr -> i32
    %is_good = llvm.icmp "eq" %status, %zero : i32
    %has_more = llvm.icmp "slt" %device, %devices : i32
    llvm.cond_br %has_more, ^load, ^judge
^load:
    %loaded = llvm.call @cuda_load_to_device(%library, %device) : (!llvm.ptr, i32) -> i32
    %so_far = llvm.select %is_good, %zero, %loaded : i1, i32
    %following = llvm.add %device, %one : i32
    llvm.br ^next(%following, %so_far : i32, i32)
^judge:
    llvm.cond_br %is_good, ^publish, ^discard(%status : i32)
^publish:
    llvm.store %handle, %state atomic release {{alignment = 8}} : !llvm.ptr, !llvm.ptr
    llvm.br ^unlock(%zero : i32)
^discard(%cause: i32):
    %unloaded = llvm.call @_cudaLibraryUnload(%handle) : (!llvm.ptr) -> i32
    llvm.br ^fail(%cause : i32)
^fail(%error: i32):
    %kind = llvm.mlir.addressof @load.kind : !llvm.ptr
    %text = llvm.mlir.addressof @load.text : !llvm.ptr
    %name = llvm.call @cuda_dialect_get_error_name(%error) : (i32) -> !llvm.ptr
    %second = llvm.getelementptr %parts[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    llvm.store %text, %parts : !llvm.ptr, !llvm.ptr
    llvm.store %name, %second : !llvm.ptr, !llvm.ptr
    llvm.call @TVMFFIErrorSetRaisedFromCStrParts(%kind, %parts, %two) : (!llvm.ptr, !llvm.ptr, i32) -> ()
    %raised = llvm.mlir.constant(-1 : i32) : i32
    llvm.br ^unlock(%raised : i32)
^unlock(%result: i32):
    %unlocked = llvm.call @pthread_mutex_unlock(%lock) : (!llvm.ptr) -> i32
    llvm.return %result : i32
}}"""


@wraps("cutlass.cutlass_dsl.tvm_ffi_provider:TVMFFICuteCallProvider.insert_lazy_init_cuda", until="4.7.1")
def load_without_the_runtimes_lock(self: Any, current_block: Any, context: Any, *, original: Original) -> Any:
    block = original(self, current_block, context)
    host_ir.define(context.module, _LOAD_ONCE, _SOURCE)
    return block
