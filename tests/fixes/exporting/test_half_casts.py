import cutlass
from cutlass import cute

from fixes_support import output_of, preload_runtime


@cute.jit
def rounded(x: cutlass.Float64):
    cute.printf("{}", x.to(cutlass.BFloat16).to(cutlass.Float32))


def scenario():
    preload_runtime()
    with open("k.o", "wb") as file:
        file.write(cute.compile(rounded, 1.0, options="--gpu-arch sm_80").dump_to_object("k"))
    return "__trunc" in output_of("nm", "-u", "k.o")


def test_no_undefined_conversion(fault):
    fault(scenario, cured=False, symptom=True)
