from cutlass import Float32, cute
from cutlass.cute.runtime import make_fake_stream, make_fake_tensor

from fixes_support import store_one


def scenario():
    @cute.jit
    def f(nested: tuple, stream):
        store_one(nested[1][0], stream)

    nested = (1, (make_fake_tensor(Float32, (4,), (1,)),))
    stream = make_fake_stream(use_tvm_ffi_env_stream=True)
    compiled = cute.compile(f, nested, stream, options="--gpu-arch sm_80 --enable-tvm-ffi")
    return "llvm.call @TVMFFIEnvGetStream" in str(compiled.ir_module)


def test_the_stream_is_asked_for(fault):
    fault(scenario, cured=True, error="EnvStream cannot be detected")
