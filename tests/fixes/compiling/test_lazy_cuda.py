from unittest import mock

from cuda.bindings import driver

from fixes_support import compile_store
from harness import RELEASE


def scenario():
    ok, not_initialised = driver.CUresult.CUDA_SUCCESS, driver.CUresult.CUDA_ERROR_NOT_INITIALIZED
    initialise = mock.Mock(return_value=(not_initialised,))
    answers = {"cuDriverGetVersion": lambda: (ok, 13000), "cuDeviceGetCount": lambda: (not_initialised, None)}
    with mock.patch.multiple(driver, cuInit=initialise, **answers):
        compiled = compile_store("--gpu-arch sm_87")
    return {"initialised": initialise.called, "callable": compiled.engine is not None}


def test_the_result_is_callable_and_cuda_is_untouched(fault):
    symptom = {"initialised": RELEASE > "4.6.1", "callable": False}  # Earlier ones have done it on import.
    fault(scenario, cured={"initialised": False, "callable": True}, symptom=symptom)
