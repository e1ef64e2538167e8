import re

import cutlass
from cutlass import cute
from cutlass.cute.runtime import make_fake_tensor

from fixes_support import compile_store, header_of


def scenario():
    tensor = make_fake_tensor(cutlass.Float32, (cute.sym_int(64),), (cute.sym_int(32),))
    header = header_of(compile_store(tensor=tensor))
    return re.findall(r"(\w+) dynamic_strides\[1\];", header)


def test_a_narrow_stride_beside_a_wide_shape(fault):
    fault(scenario, cured=["int32_t"], symptom=["int64_t"])
