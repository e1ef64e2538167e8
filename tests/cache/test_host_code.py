"""Stored host code serves only where it is right, and never ends the process."""

import os
import platform
import sys

import pytest

from harness import STOCK, fresh, needs, sh


def test_a_limit_on_file_size_and_a_failed_lookup_are_survived():
    def scenario():
        import gc
        import resource

        import numpy
        import pytest
        from cutlass import cute

        from cutlass_dsl_fixed.cache.compiled.host_code import StoredEngine

        @cute.jit
        def count(out):
            out[0] += 1

        array = numpy.zeros(1, numpy.int64)
        out = cute.runtime.from_dlpack(array)
        usual, is_stored = resource.getrlimit(resource.RLIMIT_FSIZE), []
        for limit in ((64, usual[1]), usual, usual):
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
            compiled = cute.compile(count, out)
            is_stored.append(isinstance(compiled.engine, StoredEngine))
            with pytest.raises(RuntimeError, match="optional_hook"):
                compiled.engine.lookup("optional_hook")
            gc.collect()
            compiled(out)
        return is_stored, int(array[0])

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stderr) == (([False, False, True], 3), "")


@pytest.mark.once
@pytest.mark.full
@needs("qemu-x86_64")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates this machine's Python")
def test_each_emulated_cpu_has_host_code_of_its_own():
    if tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2])) < (2, 33):
        pytest.skip("needs glibc 2.33")
    program = "from cutlass_dsl_fixed.cache.compiled.host_code import host_cpu; print(host_cpu())"
    cpus = [sh("qemu-x86_64", "-cpu", cpu, sys.executable, "-c", program).stdout for cpu in ("Haswell", "Nehalem")]
    assert cpus[0] != cpus[1]


def test_a_tvm_ffi_miss_makes_its_host_code_once_and_still_explains_a_missing_symbol():
    pytest.importorskip("tvm_ffi")

    def scenario():
        from cutlass._mlir import execution_engine

        import kernels as k

        @k.cute.jit
        def unlinked(n: k.Int64):
            k.cute.ffi(name="nobody_defines_this", params_types=[k.Int64], return_type=k.Int64)(n)

        engines, real = [], execution_engine.ExecutionEngine
        execution_engine.ExecutionEngine = lambda *args, **kwargs: engines.append(1) or real(*args, **kwargs)
        k.compile_scale(k.TVM_FFI)
        made, error = len(engines), k.error_of(k.cute.compile, unlinked, k.Int64(0), options=k.TVM_FFI)
        return made, sorted(error.replace(",", " ").split())  # LLVM lists symbols in any order.

    variables = {"CUTE_DSL_ARCH": "sm_90a", "NO_COLOR": ""}  # On older releases only we heed NO_COLOR.
    _, stocks_error = fresh(scenario, **variables, **STOCK).value
    assert fresh(scenario, **variables).value == (0, stocks_error)
