import re
from pathlib import Path

import cutlass
from cutlass import cute

from fixes_support import output_of, preload_runtime


@cute.jit
def rounded(x: cutlass.Float64):
    cute.printf("{}", x.to(cutlass.BFloat16).to(cutlass.Float32))


def scenario():
    preload_runtime()
    try:
        Path("k.o").write_bytes(cute.compile(rounded, 1.0, options="--gpu-arch sm_80").dump_to_object("k"))
        undefined = output_of("nm", "-u", "k.o")
    except Exception as error:  # Where this machine's own libgcc lacks the routine, it does not get that far.
        undefined = re.search("Symbols not found: .*", str(error))[0]
    return set(re.findall(r"__trunc\w+", undefined))


def test_no_undefined_conversion(fault):
    fault(scenario, cured=set(), symptom={"__truncdfbf2"})
