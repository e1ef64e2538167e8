import math

import cutlass
import pytest
from cutlass import Float32, Uint8, cute
from cutlass.cute.runtime import make_fake_compact_tensor

from harness import RELEASE, fresh

pytestmark = pytest.mark.skipif(RELEASE < "4.8", reason="the type came with 4.8.0")


def scenario():
    """Whether the conversion passes through a half. Stock can compile it only for a GPU."""
    if not hasattr(cutlass, "FloatNV8E5M3FNU"):
        return False

    @cute.kernel
    def kernel(out, codes):
        out[0] = codes[0].bitcast(cutlass.FloatNV8E5M3FNU).to(Float32)

    @cute.jit
    def launch(out, codes):
        kernel(out, codes).launch(grid=(1, 1, 1), block=(1, 1, 1))

    tensors = (make_fake_compact_tensor(each, (1,)) for each in (Float32, Uint8))
    return ".f16x2.ue5m3x2" in cute.compile(launch, *tensors, options="--keep-ptx --gpu-arch sm_107a").__ptx__


def test_no_half_lies_on_the_way(fault):
    fault(scenario, cured=False, symptom=True)


def test_every_code_has_its_value_in_each_wider_float():
    def decoded():
        import numpy as np
        from cutlass import BFloat16, Float32, Float64, FloatNV8E5M3FNU, cute
        from cutlass.cute.runtime import from_dlpack

        @cute.jit
        def f(out, codes):
            for i in range(256):
                scale = codes[i].bitcast(FloatNV8E5M3FNU)
                out[0, i] = scale.to(Float32).to(Float64)
                out[1, i] = Float64(scale)
                out[2, i] = scale.to(BFloat16).to(Float64)
            out[3, None].store(codes.load().bitcast(FloatNV8E5M3FNU).to(Float64))

        out = np.zeros((4, 256))
        f(from_dlpack(out), from_dlpack(np.arange(256, dtype=np.uint8)))
        return out[:, :255].tolist(), bool(np.isnan(out[:, 255]).all())

    values = [math.ldexp(code % 8 / 8 + (code >= 8), max(code // 8, 1) - 15) for code in range(255)]
    assert values[-1] == 114688
    assert fresh(decoded).value == ([values] * 4, True)
