import pickle

from cutlass.base_dsl.common import DSLCudaRuntimeError


def scenario():
    error = DSLCudaRuntimeError(100, "cudaErrorNoDevice")
    copy = pickle.loads(pickle.dumps(error))
    return type(copy) is DSLCudaRuntimeError, str(copy) == str(error), copy.error_code


def test_a_cuda_error(fault):
    fault(scenario, cured=(True, True, 100), error="TypeError: .*missing 1 required positional")
