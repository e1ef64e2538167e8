"""A C caller cannot tell that loading the kernels failed.

The DSL's `<prefix>_Kernel_Module_Load` only prints an error. Ours returns the CUDA status as well.
"""

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import LoaderText

UPSTREAM_REPORT = 3562

_MODULE = """
typedef struct {{ cudaLibrary_t module; }} {prefix}_Kernel_Module_t;

#ifdef __cplusplus
extern "C" {{
#endif
void _mlir_{prefix}_cuda_init(void **), _mlir_{prefix}_cuda_load_to_device(void **);

/* Loads the kernels on every device that takes them, and returns the first failure, if any. */
static inline cudaError_t {prefix}_Kernel_Module_Load({prefix}_Kernel_Module_t *module) {{
    cudaLibrary_t *library = &module->module;
    cudaError_t status = cudaSuccess, first_failure = cudaSuccess;
    int32_t device = 0, devices = 0;
    void *init_args[] = {{&library, &status}};
    void *load_args[] = {{&library, &device, &status}};
    _mlir_{prefix}_cuda_init(init_args);
    if (status == cudaSuccess) status = cudaGetDeviceCount(&devices);
    {dsl}_CUDA_ERROR_CHECK(status);
    if (status != cudaSuccess) return status;
    for (; device < devices; ++device) {{
        _mlir_{prefix}_cuda_load_to_device(load_args);
        {dsl}_CUDA_ERROR_CHECK(status);
        if (first_failure == cudaSuccess) first_failure = status;
    }}
    return first_failure;
}}

static inline void {prefix}_Kernel_Module_Unload({prefix}_Kernel_Module_t *module) {{
    cudaError_t status = cudaLibraryUnload(module->module);
    module->module = 0;
    {dsl}_CUDA_ERROR_CHECK(status);
    (void)status;
}}
#ifdef __cplusplus
}}
#endif
"""


@step(targets.DECLARE_LOADER)
def write_a_loader_that_returns_the_status(loader: LoaderText) -> None:
    loader.text = _MODULE.format(prefix=loader.prefix, dsl=loader.dsl_name)
