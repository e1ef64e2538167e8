from cutlass import cute
from cutlass.cutlass_dsl import CuTeDSL

from fixes_support import host_only
from kernels import error_of


def scenario():
    assert "host_only" in error_of(cute.compile, host_only, options="--gpu-arch sm_89")
    return CuTeDSL._get_dsl().compile_options.gpu_arch


def test_a_missing_argument(fault):
    fault(scenario, cured="", symptom="sm_89")
