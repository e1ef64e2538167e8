"""Objects for any arch link against either runtime, and their errors reach the caller."""

import os
from pathlib import Path

import pytest

from c_tools import ARCHIVE, NO_BACKTRACE, RUNTIME, STATIC_CUDA, TVM_FFI, link, link_with_stand_in, tvm_ffi_caller
from fixes_support import compile_store, output_of, preload_runtime, runtime
from harness import RELEASE, STOCK, fresh, sh


def test_every_family_of_archs_exports_and_links():
    def scenario(archs):
        import kernels as k

        for arch in archs:
            k.compile_scale(f"--gpu-arch {arch}").export_to_c(".", arch)

    archs = ["sm_80", "sm_89", "sm_90", "sm_100f", "sm_103a", "sm_110a", "sm_121a"]
    fresh(scenario, archs)
    sh("g++", "-shared", "-Wl,--no-undefined", *(f"{arch}.o" for arch in archs), *STATIC_CUDA, "-o", "all.so")
    assert all(f"-arch {arch} ".encode() in Path("all.so").read_bytes() for arch in archs if arch != "sm_100f")


def export_two():
    import kernels as k

    k.compile_report(k.TVM_FFI).export_to_c("one.o", "one")
    k.compile_report(k.TVM_FFI).export_to_c("two.o", "two", export_only_tvm_ffi_symbols=True)


@pytest.mark.parametrize("checks", ["", pytest.param("debug{launch-check}", marks=pytest.mark.full)])
def test_errors_are_those_of_the_shared_runtime(checks):
    if checks and RELEASE < "4.7":
        pytest.skip("launch-check came with 4.7.0")

    def outputs():
        runs = [(1, 0), (1, 719), (5000, 0)]
        return [sh("./main", threads, LAUNCH_STATUS=status, **NO_BACKTRACE).stdout for threads, status in runs]

    settings = {"CUTE_DSL_COMPILER_OPT": checks} if checks else {}

    # Stock's objects take their two reporters from the shared runtime, and all else from the archive.
    # From 4.9.0 the reporters are NVIDIA's in any case, and stock refuses the option.
    fresh(export_two, **settings, **STOCK if RELEASE < "4.9" else {})
    source = tvm_ffi_caller("one", "two")
    link_with_stand_in(source, "one.o", "two.o", ARCHIVE, RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}", *TVM_FFI)
    expected = outputs()
    assert expected[0] == "sm_90a: 5 6 7 8\n" * 2
    assert expected[1] == "CUDADialectError: CUDA Error Code: 719\n" * 2
    assert ("block=5000,1,1" in expected[2]) == bool(checks)

    fresh(export_two, **settings)
    link_with_stand_in(source, "one.o", "two.o", *TVM_FFI)
    assert outputs() == expected
    link(source, "one.o", "two.o", RUNTIME, *TVM_FFI)


def scenario():
    preload_runtime()
    compile_store("--gpu-arch sm_80 --enable-tvm-ffi").export_to_c("k.o", "k")
    archive = os.path.join(os.path.dirname(runtime()), "libcuda_dialect_runtime_static.a")
    output_of("ld", "-r", "k.o", archive, "-o", "linked.o")
    return "CuteDSLRT" in output_of("nm", "-u", "linked.o")


def test_runtime_symbols_are_in_the_archive(fault):
    fault(scenario, cured=False, symptom=True)
