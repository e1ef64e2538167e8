"""A built library checks its arguments, loads ahead of a call, and says what failed."""

import re
from pathlib import Path

import pytest

from c_tools import TVM_FFI, assert_headers_compile, link_with_stand_in, make_calls
from harness import sh
from specs import build, write_spec

CHECKED = """
    import numpy as np
    from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_ptr

    @k.cute.jit
    def takes(x, y):
        k.cute.printf("ran")

    def pair(arch):
        n = k.cute.sym_int(divisibility=8 if arch == "sm_80" else 16)
        return takes, [make_fake_compact_tensor(k.cutlass.Float16, (n,), assumed_align=16) for _ in "xy"]

    aot.export(name="strict")(pair)  # The default.
    for level in ("on", "off"):
        aot.export(name=level, checks=level)(pair)

    @aot.export
    def others(arch):
        real = from_dlpack(np.zeros((4, 8), "f")).mark_compact_shape_dynamic(1, divisibility=4)
        pointer = make_ptr(k.Float32, 0, assumed_align=32)
        return (takes, ([real, real], pointer)) if arch == "sm_90a" else None

    @aot.export
    def count(arch):
        return takes, (k.cute.sym_int(64, divisibility=3), None)
"""


def test_a_breach_runs_nothing_and_is_named():
    write_spec(CHECKED)
    build()
    assert_headers_compile("out/demo.h")

    def pair(function, *tensors):
        x, y = (
            f"&(demo_{function}_{name}_t){{(void *){at}, {{{n}}}}}" for name, (at, n) in zip("xy", tensors, strict=True)
        )
        return f"demo_{function}({x}, {y})"

    def others(size, stride, address):
        tensors = f"{{{{0, {{4}}, {{4}}}}, {{0, {{{size}}}, {{{stride}}}}}}}"
        return f"demo_others(&(demo_others_list_x_t){{{tensors}, 2}}, (void *){address})"

    calls = {
        pair("on", (256, 16), (512, 32)): "ran 0",
        pair("on", (256, 16), (512, 8)): "1 demo_on: y.dynamic_shapes[0] is 8, and must be a multiple of 16",
        pair("on", (258, 16), (512, 16)): "1 demo_on: x.data is 0x102, and must be aligned to 16 bytes",
        "demo_on(0, 0)": "1 demo_on: x is NULL",
        pair("strict", (256, 16), (512, 16)): "ran 0",
        pair("strict", (256, 16), (512, 32)): (
            "1 demo_strict: y.dynamic_shapes[0] is 32, and must be equal to x.dynamic_shapes[0], which is 16"
        ),
        pair("off", (258, 13), (512, 1)): "ran 0",
        others(8, 12, 64): "ran 0",
        others(8, 6, 64): "1 demo_others: x.elements[1].dynamic_strides[0] is 6, and must be a multiple of 4",
        others(8, 8, 48): "1 demo_others: y is 0x30, and must be aligned to 32 bytes",
        "demo_count(3LL << 32)": "ran 0",
        "demo_count(1LL << 32)": f"1 demo_count: x is {2**32}, and must be a multiple of 3",
    }
    assert make_calls(calls) == list(calls.values())
    # Only the chosen image's contract counts.
    assert sh("./main", DEVICES="80").stdout.split(";")[1].split() == ["ran", "0"]

    header = Path("out/demo.h").read_text()
    for promise in (
        "x: Float16 tensor of shape (int32_t) and strides (1)",
        "x.data must be aligned to 16 bytes\n",
        "x.dynamic_shapes[0] must be a multiple of 8 on sm_80\n",
        "x.elements[1]: Float32 tensor of shape (4, int32_t) and strides (int64_t, 1)",
        "y: pointer to Float32",
    ):
        assert promise in header


@pytest.mark.once
def test_loading_ahead_and_each_threads_last_error():
    write_spec("""
        aot.export(name="report")(lambda arch: (k.report, k.report_arguments()))
        aot.export(name="old")(lambda arch: (k.report, k.report_arguments()) if arch == "sm_80" else None)
        aot.export(name="thor")(lambda arch: None)
    """)
    build()
    source = """
        #include <pthread.h>
        #include <stdio.h>
        #include "out/demo.h"
        extern int stand_in_loads;
        static void *other(void *_) { return printf("[%s]", demo_last_error()), NULL; }
        int main(void) {
            printf("%d %d %d ", DEMO_HAS_REPORT, DEMO_HAS_OLD, DEMO_HAS_THOR);
            int all = demo_load();
            printf("%d [%s] %d ", all, demo_last_error(), stand_in_loads);
            printf("%d %d %d ", demo_report_load(), demo_old_load(), demo_thor_load());
            pthread_t thread;
            pthread_create(&thread, NULL, other, NULL);
            pthread_join(thread, NULL);
            printf(" %d", stand_in_loads);
        }"""
    link_with_stand_in(source, "out/libdemo.a")
    assert sh("./main").stdout == "1 1 0 0 [] 1 0 209 209 [] 1"
    assert sh("./main", DEVICES="80").stdout == "1 1 0 0 [] 2 0 0 209 [] 2"
    assert sh("./main", DEVICES="120").stdout == "1 1 0 0 [] 0 209 209 209 [] 0"
    failed = sh("./main", DEVICES="80", LOAD_STATUS=2).stdout
    assert failed == "1 1 0 2 [demo_old: CUDA error 2 (played)] 0 2 2 209 [] 0"


@pytest.mark.once
def test_an_export_cannot_take_a_helpers_name():
    write_spec("""
        for name in ("f", "f_load", "g_load", "load", "last_error", "HAS_F"):
            aot.export(name=name)(lambda arch: (k.host_only, (0,)))
    """)
    said = build("--name", "DEMO", archs="sm_90a", check=False).stderr
    refused = re.findall(r"DEMO_(\w+): the library's own .* Give the export another name", said)
    assert refused == ["HAS_F", "f_load", "last_error", "load"]
    assert "compiled" not in said


@pytest.mark.once
@pytest.mark.parametrize("library", ["dispatch", "atomic"])
def test_a_librarys_name_cannot_clash_with_the_dispatchers_own(library):
    write_spec("""
        for name in ("find", "error", "store"):
            aot.export(name=name)(lambda arch: (k.host_only, (0,)))
    """)
    build("--name", library, archs="sm_90a")
    body = f"return {library}_load() || {library}_find(1) || {library}_error(2) || {library}_store(3);"
    link_with_stand_in(f'#include "out/{library}.h"\nint main(void) {{ {body} }}', f"out/lib{library}.a")
    assert sh("./main").stdout == "n=1\nn=2\nn=3\n"


@pytest.mark.once
@pytest.mark.parametrize("flags", [(), pytest.param(("--tvm-ffi",), marks=pytest.mark.full)])
def test_a_library_with_no_function_for_its_archs(flags):
    write_spec("aot.export(name='thor')(lambda arch: None)")
    assert "demo_thor: left out" in build(*flags, archs="sm_90a").stderr
    body = "return DEMO_HAS_THOR || demo_load() || demo_thor_load() != 209;"
    link_with_stand_in(f'#include "out/demo.h"\nint main(void) {{ {body} }}', "out/libdemo.a", *TVM_FFI)
    sh("./main")


def test_an_extent_that_would_be_cut_has_a_status_and_words():
    write_spec("""
        from cutlass.cute.runtime import make_fake_compact_tensor

        @k.cute.jit
        def halves(x):
            k.cute.printf("{}", x.shape[0] // 2)

        @aot.export
        def half(arch):
            return halves, (make_fake_compact_tensor(k.Float32, (k.cute.sym_int64(),), assumed_align=4),)
    """)
    build()
    fits, too_long = (f"demo_half(&(demo_half_x_t){{0, {{{n}}}}})" for n in (8, 2**32 + 8))
    assert make_calls([fits, too_long]) == [
        "4 0",
        "20032 demo_half: an extent, or a size that is the product of extents, does not fit in 32 bits. "
        "In the kernel, read each extent as Int64(t.shape[0]), and multiply those",
    ]
