import shlex
import sys

from fixes_support import output_of


def scenario():
    command = [sys.executable, "-m", "cutlass.cute.export.aot_config", "--ldflags", "--libs", "--with-tvm-ffi"]
    flags = shlex.split(output_of(*command))
    output_of("cc", "-shared", "-xc", "/dev/null", *flags, "-o", "empty.so")
    return "-ltvm_ffi" in flags


def test_with_tvm_ffi(fault):
    fault(scenario, cured=True, error="cannot find -ltvm_ffi")
