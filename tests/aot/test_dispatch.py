"""A built library picks, loads and calls its images, against a stand-in runtime that plays several devices."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from c_tools import (
    ARCHIVE,
    FLAVOUR,
    IS_X86,
    NO_BACKTRACE,
    TOOLKIT,
    TVM_FFI,
    assert_headers_compile,
    link,
    link_with_stand_in,
    shared_library,
    stand_in,
)
from harness import RELEASE, fresh, needs, sh
from specs import EACH_DEVICE, REPORT, build, write_spec


def test_each_device_gets_its_best_image():
    write_spec()
    build(archs="80;86-real 9.0,sm_90a,100f,sm_103a,120a")
    link_with_stand_in(EACH_DEVICE, "-Iout", "out/libdemo.a")
    best = {75: None, 80: "80", 87: None, 89: "86", 90: "90a", 100: "100", 101: None, 103: "103a", 107: "100"}
    best |= {110: None, 120: "120a", 121: None}
    lines = sh("./main", DEVICES=",".join(map(str, best))).stdout.replace("100f", "100").splitlines()
    assert lines == [
        f"sm_{arch}: {n} {n + 1} {n + 2} {n + 3}" if arch else "status 209" for n, arch in enumerate(best.values())
    ]
    assert sh("./main", LAUNCH_STATUS=719).stdout == "status 719\n"


@pytest.mark.once
def test_threads_load_each_image_once_and_a_failed_load_is_retried():
    source = """
        #include <cuda_runtime_api.h>
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include "demo.h"
        extern int stand_in_loads, stand_in_is_silent;
        static pthread_barrier_t start;
        static void *work(void *device) {
            cudaSetDevice((long)device);
            pthread_barrier_wait(&start);
            for (int i = 0; i < 1000; ++i) if (demo_report(0, 1, 0)) abort();
            return NULL;
        }
        int main(void) {
            stand_in_is_silent = 1;
            int first = demo_report(0, 1, 0);
            unsetenv("LOAD_STATUS");
            pthread_t threads[16];
            pthread_barrier_init(&start, NULL, 16);
            for (long i = 0; i < 16; ++i) pthread_create(threads + i, NULL, work, (void *)(i % 4));
            for (long i = 0; i < 16; ++i) pthread_join(threads[i], NULL);
            printf("%d %d", first, stand_in_loads);
        }"""
    write_spec()
    build()
    link_with_stand_in(source, "-Iout", "out/libdemo.a")
    assert sh("./main", DEVICES="80,90,86,90", LOAD_STATUS=2).stdout == "2 2"


def test_variants_names_and_awkward_signatures():
    write_spec("""
        @aot.export(name="times", options="--opt-level 2", variants={"f16": {"bits": 16}, "f32": {"bits": 32}})
        def scale(arch, bits):
            return (k.scale, k.scale_arguments(getattr(k.cutlass, f"Float{bits}"))) if arch == "sm_80" else None

        @k.cute.jit
        def awkward(status: int, image: k.cutlass.BFloat16, new: k.cutlass.Float16, N: k.cute.Tensor, many):
            k.show(k.Int64(status), k.Int64(N.shape[0]), k.Int64(many[1].shape[0]), k.Int64(4)).launch(**k.ONE_THREAD)

        tensors = [k.scale_arguments()[1] for _ in range(3)]
        aot.export(name="odd")(lambda arch: (awkward, (0, 0.0, 0.0, tensors[0], tensors[1:])))
        aot.export(name="say")(lambda arch: (k.host_only, (0,)))
    """)
    build()
    assert_headers_compile("out/demo.h", before="#define N 1\n")
    source = """#include "out/demo.h"
        int main(void) {
            demo_times_f16_x_t x = {0, {4}};
            demo_odd_N_t n = {0, {2}};
            demo_odd_list_many_t many = {{{0, {9}}, {0, {3}}}, 2};
            return demo_odd(1, (cute_dsl_bfloat16_t){0}, (__half_raw){0}, &n, &many) || demo_say(7)
                || demo_times_f16(2, &x, 0) != 209 || demo_times_f32(2, 0, 0) != 209;
        }"""
    link_with_stand_in(source, "out/libdemo.a")
    assert sh("./main").stdout == "sm_90a: 1 2 3 4\nn=7\n"


@pytest.mark.once
@needs("pkg-config")
def test_a_moved_folder_links_through_pkg_config_and_as_a_shared_library():
    write_spec()
    build()
    folder = Path(shutil.move("out", "moved here")).absolute()
    cuda = f"--define-variable=cuda={os.path.dirname(TOOLKIT.include)}"
    flags = shlex.split(sh("pkg-config", cuda, "--cflags", "--libs", "demo", PKG_CONFIG_PATH=folder).stdout)
    link(EACH_DEVICE, *stand_in(), *flags)
    assert sh("./main").stdout == "sm_90a: 0 1 2 3\n"
    assert "libdemo" not in sh("readelf", "-d", "main").stdout

    link(EACH_DEVICE, *stand_in(), f"-I{folder}", f"-L{folder}", "-ldemo", f"-Wl,-rpath,{folder}")
    assert sh("./main").stdout == "sm_90a: 0 1 2 3\n"
    assert sh("nm", "-D", "--defined-only", "-j", folder / "libdemo.so").stdout.split() == [
        f"demo_{name}" for name in ("last_error", "load", "report", "report_load")
    ]
    assert all(name.startswith("demo__") for name in sh("ar", "t", folder / "libdemo.a").stdout.split())

    def cuda_calls(library):
        return set(re.findall(r"\bcuda[A-Z]\w+", sh("nm", "-u", library).stdout))

    assert cuda_calls(folder / "libdemo.a") <= cuda_calls(ARCHIVE)


def test_tvm_ffi_on_a_machine_with_mixed_gpus():
    def scenario():
        import ctypes

        import tvm_ffi

        module, cuda = tvm_ffi.load_module("out/libdemo.so"), ctypes.CDLL(None)
        for device, function in enumerate([module.report, module.demo_report, module.report]):
            cuda.cudaSetDevice(device)
            try:
                function(device, 1, ctypes.c_void_p())
            except Exception as error:
                cuda.fflush(None)
                return str(error)

    write_spec(REPORT + "    aot.export(name='scale')(lambda arch: (k.scale, k.scale_arguments()))\n")
    build("--tvm-ffi")
    assert " * x: Float32 tensor of shape (int32_t) and strides (1)\n" in Path("out/demo.h").read_text()
    played = shared_library("libplayed.so", "", *stand_in())
    done = fresh(scenario, LD_PRELOAD=played, DEVICES="80,90,120", **NO_BACKTRACE)
    assert done.stdout == "sm_80: 0 1 2 3\nsm_90a: 1 2 3 4\n"
    assert done.value.endswith("device's arch. GPU 2 is sm_120, and the function was built for sm_80, sm_90a")

    # The image follows the tensor's device, not the current one.
    on_device = """
        #include <stdio.h>
        #include "out/demo.h"
        int scale_on(int device) {
            DLTensor x = {(void *)64, {kDLCUDA, device}, 1, {kDLFloat, 32, 1}, (int64_t[]){4}, (int64_t[]){1}};
            TVMFFIAny args[] = {{kTVMFFIFloat}, {kTVMFFIDLTensorPtr, .v_ptr = &x}, {kTVMFFIOpaquePtr}}, result = {0};
            return __tvm_ffi_demo_scale(NULL, args, 3, &result);
        }
        extern int stand_in_is_silent;
        int main(void) {
            stand_in_is_silent = 1;
            printf("%d %d", scale_on(1), scale_on(2));
        }"""
    link_with_stand_in(on_device, "out/libdemo.a", *TVM_FFI)
    assert sh("./main", DEVICES="120,90,75", **NO_BACKTRACE).stdout == "0 -1"


@pytest.mark.once
@pytest.mark.skipif(not IS_X86, reason="cross-builds from x86-64")
@pytest.mark.full
@needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_a_library_for_grace():
    write_spec()
    refused = build("--host", "aarch64", check=False)
    (download,) = [line for line in refused.stderr.splitlines() if "pip download" in line]
    assert f"nvidia-cutlass-dsl-libs-cu{FLAVOUR}=={RELEASE}" in download
    sh(sys.executable, "-m", *shlex.split(download))
    (wheel,) = Path().glob("*.whl")
    build("--host", "arm64", "--runtime-wheel", wheel)
    archive = Path("out", ARCHIVE.name)
    link_with_stand_in(EACH_DEVICE, "-static", "-Iout", "out/libdemo.a", archive=archive, cc="aarch64-linux-gnu-gcc")
    assert sh("qemu-aarch64", "./main", DEVICES="90,120").stdout == "sm_90a: 0 1 2 3\nstatus 209\n"
    assert "AArch64" in sh("readelf", "-h", "out/libdemo.so").stdout
