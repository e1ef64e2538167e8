"""A reference count that lets all users of an exported object share one CUDA library: its C and its LLVM IR."""

from cutlass_dsl_fixed.ir import host_ir

# Request codes, passed to the object's init function where a library handle would be. No handle has these values.
ACQUIRE, RELEASE = 0x7C07_ED51_5AA2_ED01, 0x7C07_ED51_5AA2_ED02

# It goes round `text`, which defines the header's Load and Unload, whose two calls then go through the count.
LOADER = """
/* All users of the object share one library. The object counts them, and the last unloads it. */
#ifdef __cplusplus
extern "C" {{
#endif
void _mlir_{prefix}_cuda_init(void **);
static inline cudaError_t {prefix}__request(uint64_t *request) {{
    cudaError_t status = cudaSuccess;
    void *args[] = {{&request, &status}};
    _mlir_{prefix}_cuda_init(args);
    return status;
}}
static inline void {prefix}__acquire(void **args) {{
    uint64_t request[] = {{{acquire:#x}u, 1}};
    cudaError_t status = *(cudaError_t *)args[1] = {prefix}__request(request);
    **(cudaLibrary_t **)args[0] = status == cudaSuccess ? (cudaLibrary_t)request[0] : 0;
}}
static inline cudaError_t {prefix}__release(cudaLibrary_t library) {{
    uint64_t request[] = {{{release:#x}u, (uint64_t)library}};
    if (library && {prefix}__request(request) == cudaSuccess && request[0])
        cudaLibraryUnload((cudaLibrary_t)request[0]);
    return request[1] ? cudaLibraryUnload(library) : cudaSuccess;
}}
#ifdef __cplusplus
}}
#endif

#pragma push_macro("cudaLibraryUnload")
#undef cudaLibraryUnload
#define cudaLibraryUnload {prefix}__release
#define _mlir_{prefix}_cuda_init {prefix}__acquire
{text}
#undef _mlir_{prefix}_cuda_init
#pragma pop_macro("cudaLibraryUnload")
"""


def counting_init(name: str) -> str:
    """Answers a request. Anything else goes on to the function's own code, which makes a library."""
    return f"""
    {host_ir.mutex("shared.lock")}
    llvm.mlir.global private @shared.library(0 : i64) : i64
    llvm.mlir.global private @shared.users(0 : i64) : i64

    llvm.func @{host_ir.quoted(name)}(%request: !llvm.ptr) -> i32 {{
        %success = llvm.mlir.constant(0 : i32) : i32
        %zero = llvm.mlir.constant(0 : i64) : i64
        %one = llvm.mlir.constant(1 : i64) : i64
        %acquire = llvm.mlir.constant({ACQUIRE} : i64) : i64
        %release = llvm.mlir.constant({RELEASE} : i64) : i64
        %lock = llvm.mlir.addressof @shared.lock : !llvm.ptr
        %library = llvm.mlir.addressof @shared.library : !llvm.ptr
        %users = llvm.mlir.addressof @shared.users : !llvm.ptr
        %verb = llvm.load %request : !llvm.ptr -> i64
        %is_acquire = llvm.icmp "eq" %verb, %acquire : i64
        %is_release = llvm.icmp "eq" %verb, %release : i64
        %is_request = llvm.or %is_acquire, %is_release : i1
        llvm.cond_br %is_request, ^lock, ^original(%request : !llvm.ptr)
    ^lock:
        %locked = llvm.call @pthread_mutex_lock(%lock) : (!llvm.ptr) -> i32
        %second = llvm.getelementptr %request[1] : (!llvm.ptr) -> !llvm.ptr, i64
        %before = llvm.load %users : !llvm.ptr -> i64
        %held = llvm.load %library : !llvm.ptr -> i64
        %is_held = llvm.icmp "ne" %before, %zero : i64
        llvm.store %zero, %request : i64, !llvm.ptr
        llvm.cond_br %is_acquire, ^acquire, ^release
    ^acquire:
        llvm.store %zero, %second : i64, !llvm.ptr
        llvm.cond_br %is_held, ^join(%held : i64), ^create
    ^create:
        %created = llvm.call @{host_ir.quoted(name)}(%request) : (!llvm.ptr) -> i32
        %new = llvm.load %request : !llvm.ptr -> i64
        %is_created = llvm.icmp "eq" %created, %success : i32
        llvm.cond_br %is_created, ^join(%new : i64), ^unlock(%created : i32)
    ^join(%handle: i64):
        %more = llvm.add %before, %one : i64
        llvm.store %more, %users : i64, !llvm.ptr
        llvm.store %handle, %library : i64, !llvm.ptr
        llvm.store %handle, %request : i64, !llvm.ptr
        llvm.br ^unlock(%success : i32)
    ^release:
        %given = llvm.load %second : !llvm.ptr -> i64
        %is_same = llvm.icmp "eq" %given, %held : i64
        %is_shared = llvm.and %is_same, %is_held : i1
        llvm.cond_br %is_shared, ^leave, ^unlock(%success : i32)
    ^leave:
        %fewer = llvm.sub %before, %one : i64
        %is_last = llvm.icmp "eq" %fewer, %zero : i64
        %to_unload = llvm.select %is_last, %given, %zero : i1, i64
        llvm.store %fewer, %users : i64, !llvm.ptr
        llvm.store %to_unload, %second : i64, !llvm.ptr
        llvm.br ^unlock(%success : i32)
    ^unlock(%status: i32):
        %unlocked = llvm.call @pthread_mutex_unlock(%lock) : (!llvm.ptr) -> i32
        llvm.return %status : i32
    ^original(%same: !llvm.ptr):
        llvm.unreachable
    }}"""
