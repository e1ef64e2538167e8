import cutlass
from cutlass import cute

from fixes_support import header_of


@cute.jit
def awkward(ret: cutlass.Int32, new: float):
    pass


def scenario():
    header = header_of(cute.compile(awkward, 1, 2.0, options="--gpu-arch sm_80"))
    return "int32_t ret_, float new_)" in header, "} k_Kernel_Module_t;" in header


def test_keyword_python_scalar_and_no_kernel(fault):
    fault(scenario, cured=(True, True), error="Unsupported argument")
