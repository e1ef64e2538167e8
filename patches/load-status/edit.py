import ast

from edits import After, Remove, Replace
from places import Place

FIXES = ["load-status"]

LOAD = Place(
    "cute/export/c_header_generator.py", "CuteCHeaderGenerator._generate_kernel_module"
).find(ast.Assign, "kernel_module_load")
SIGN_OF_A_CURE = LOAD.text(r"\breturn\b")

COUNT_DEVICES = LOAD.text(r"CHECK\(cudaGetDeviceCount\(&device_count\b")

EDITS = [
    Replace(LOAD.text(r"void(?= \S+_Module_Load\()"), "cudaError_t"),
    After(
        LOAD.text(r"_cuda_init\(\(.*\n.*CHECK\(ret\)"),
        "if (ret != cudaSuccess) return ret;",
    ),
    Remove(COUNT_DEVICES),
    After(
        COUNT_DEVICES,
        """
        cudaError_t status = cudaGetDeviceCount(&device_count);
        {dsl_name}_CUDA_ERROR_CHECK(status);
        if (status != cudaSuccess) return status;
        """,
    ),
    After(
        LOAD.text(r"_load_to_device\(\(.*\n.*CHECK\(ret\)"),
        """
        // Keep the first failure, but still load on the other devices.
        if (status == cudaSuccess) status = ret;
        """,
    ),
    After(LOAD.text(r"(?<=^    )}}(?=\n}}$)"), "return status;"),
]
