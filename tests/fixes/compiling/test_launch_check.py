import pytest
from cutlass.base_dsl.compiler import CompileOptions

from fixes_support import compile_store


def scenario():
    return "launch_preflight_check" in str(compile_store("--gpu-arch sm_80 --enable-tvm-ffi").ir_module)


@pytest.mark.skipif(not hasattr(CompileOptions, "debug_launch_check"), reason="this release has no such option")
def test_checks_are_compiled_in(fault):
    fault(scenario, cured=True, error="inactive pipeline", CUTE_DSL_COMPILER_OPT="debug{launch-check}")
