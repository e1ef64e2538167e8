import ast

from edits import Before
from places import Place

FIXES = ["mixed-gpus"]

FILE = "cutlass_dsl/cutlass.py"
CAN_RUN = Place(FILE, "CutlassBaseDSL._runtime_can_run_compiled")
SIGN_OF_A_CURE = CAN_RUN.text(r"_archs_of_all_gpus|cuDeviceGetCount")
LOAD = Place(
    "cutlass_dsl/cuda_jit_executor.py",
    "CudaDialectJitCompiledFunction._load_cuda_library",
)
LOOP = LOAD.find(ast.For, "num_devices")

EDITS = [
    Before(
        CAN_RUN,
        '''
        @staticmethod
        def _archs_of_all_gpus() -> list[str]:
            """Empty until CUDA is initialized, which asking here must not do."""
            from ..base_dsl.runtime import cuda as gpus

            try:
                count = gpus.cuda.cuDeviceGetCount()[1] or 0
            except Exception:  # There is no driver.
                return []
            found = map(gpus.get_compute_capability_major_minor, range(count))
            return [f"sm_{a}{b}{'a' if a >= 9 else ''}" for a, b in found if a]

        ''',
    ),
    Before(
        CAN_RUN.find(ast.Try, "can_run_binary_built_for"),
        """
        known = Arch.__members__
        if compiled_arch in known:
            here = (known[each] for each in self._archs_of_all_gpus() if each in known)
            if any(gpu.can_run_binary_built_for(known[compiled_arch]) for gpu in here):
                return True
        """,
    ),
    Before(LOOP, "refusals = 0"),
    Before(
        LOOP.find(ast.Expr, "checkCudaErrors"),
        """
        # A GPU of another kind is no error, as long as one GPU takes the kernels.
        if err.value == cuda_runtime.cudaError_t.cudaErrorNoKernelImageForDevice:
            refusals += 1
            if refusals < self.num_devices:
                err.value = 0
        """,
    ),
]
