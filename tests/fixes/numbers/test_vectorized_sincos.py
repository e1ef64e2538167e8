import re

import cutlass
from cutlass import Float32, cute
from cutlass.cute.runtime import make_fake_compact_tensor


def scenario():
    @cute.kernel
    def kernel(t):
        angles, out = cute.make_rmem_tensor_like(t), cute.make_rmem_tensor_like(t)
        angles.store(t.load())
        for i in cutlass.range(8, vectorize=True):
            sine, cosine = cute.math.sincos(angles[i], fastmath=True)
            out[i] = sine * cosine
        t.store(out.load())

    @cute.jit
    def launch(t):
        kernel(t).launch(grid=(1, 1, 1), block=(1, 1, 1))

    tensor = make_fake_compact_tensor(Float32, (8,), assumed_align=16)
    ptx = cute.compile(launch, tensor, options="--keep-ptx --gpu-arch sm_100a").__ptx__
    return sorted(set(re.findall(r"(sin|cos)\.approx", ptx)))


def test_it_compiles(fault):
    fault(scenario, cured=["cos", "sin"], error="status -")
