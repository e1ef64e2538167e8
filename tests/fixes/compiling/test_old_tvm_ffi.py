import os
import sys

import pytest

from harness import SEARCH_PATH, fresh, sh


def scenario():
    import cutlass
    from cutlass import cute

    @cute.jit
    def nothing(number: cutlass.Int32):
        pass

    @cute.jit
    def mistaken(number: cutlass.Int32):
        len(number)

    said = []
    for function in (nothing, mistaken):
        try:
            cute.compile(function, 1, options="--enable-tvm-ffi")(1)
        except Exception as error:
            said.append("apache-tvm-ffi 0.1.9 is too old" in str(error))
    return said


@pytest.fixture(scope="module")
def settings_for(tmp_path_factory):
    def install(version):
        folder = tmp_path_factory.mktemp("tvm_ffi")
        options = ["--no-deps", "--python", sys.executable, "--target", folder]
        sh(sys.executable, "-m", "uv", "pip", "install", *options, f"apache-tvm-ffi=={version}")
        return {"PYTHONPATH": f"{folder}{os.pathsep}{SEARCH_PATH}", "CUTE_DSL_ARCH": "sm_90a"}

    return install


@pytest.mark.full
def test_only_the_failure_that_it_causes_is_blamed_on_it(fault, settings_for):
    fault(scenario, cured=[True, False], symptom=[False, False], **settings_for("0.1.9"))


@pytest.mark.full
def test_the_oldest_that_we_accept_works(settings_for):
    from cutlass_dsl_fixed.wheels.requirements import OLDEST_TVM_FFI

    assert fresh(scenario, **settings_for(OLDEST_TVM_FFI)).value == [False]
