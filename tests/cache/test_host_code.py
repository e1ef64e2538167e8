"""Stored host code serves only where it is right, and never ends the process."""

import os
import platform
import sys

import pytest

from harness import fresh, needs, sh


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
