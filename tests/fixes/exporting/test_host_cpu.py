"""Host code runs on an old CPU, and its casts are right."""

import pytest

from c_tools import IS_X86, RUNTIME, TVM_FFI, link, link_with_stand_in, tvm_ffi_caller
from harness import RELEASE, fresh, needs, sh

pytestmark = pytest.mark.skipif(not IS_X86, reason="compares x86-64 CPUs")
OLD_CPU = ("qemu-x86_64", "-cpu", "Nehalem")


def export_casts(plain_options="", tvm_ffi_keywords=None):
    from cutlass import BFloat16, Float16, Float32, Float64, Int32, Int64

    import kernels as k

    @k.cute.jit
    def casts(n: Int64, threads: Int32, stream: k.CUstream):
        single, double = Float32(n) * 4099, Float64(n) * 4099
        values = single.to(Float16), single.to(BFloat16), (double + 16).to(Float16), (double + 128).to(BFloat16)
        k.show(*[each.to(Float32).to(Int64) for each in values]).launch(**k.ONE_THREAD)

    for name in ("a", "b"):
        k.cute.compile(casts, *k.report_arguments(), options=f"{k.PLAIN} {plain_options}").export_to_c(".", name)
        packed = k.cute.compile(casts, *k.report_arguments(), options=k.TVM_FFI)
        packed.export_to_c(f"{name}_ffi.o", name, **tvm_ffi_keywords or {})
        assert k.load_module(f"{name}.o")[name]
        assert k.load_module(f"{name}_ffi.o", enable_tvm_ffi=True)[name]


@pytest.mark.full
@needs("qemu-x86_64")
def test_both_paths_run_on_an_old_cpu():
    fresh(export_casts)
    expected = "sm_90a: 20496 20480 20512 20608\n"
    source = """#include "a.h"
        int main(void) { a_Kernel_Module_t m; return a_Kernel_Module_Load(&m) || cute_dsl_a_wrapper(&m, 5, 1, 0); }"""
    link_with_stand_in(source, "a.o", "b.o")
    assert sh(*OLD_CPU, "./main").stdout == expected
    link_with_stand_in(tvm_ffi_caller("a", "b"), "a_ffi.o", "b_ffi.o", *TVM_FFI)
    assert sh(*OLD_CPU, "./main", 1).stdout == expected * 2


def test_the_users_cpu_wins():
    has_keyword = RELEASE >= "4.9"
    target = "--host-target 'llvm -mtriple=x86_64-unknown-linux-gnu -mcpu=haswell'"
    fresh(export_casts, target, {"host_cpu": "haswell"} if has_keyword else {})
    assert "vcvtps2ph" in sh("objdump", "-d", "a.o").stdout
    assert ("vcvtps2ph" in sh("objdump", "-d", "a_ffi.o").stdout) == has_keyword


def test_casts_agree_with_exact_arithmetic():
    def scenario():
        import ctypes
        import math
        from fractions import Fraction

        import numpy as np
        from cutlass import BFloat16, Float16, Float32
        from cutlass.cute.runtime import make_ptr

        import kernels as k

        @k.cute.jit
        def convert(source: k.cute.Pointer, target: k.cute.Pointer, count: k.cutlass.Int32):
            given, result = (k.cute.make_tensor(each, k.cute.make_layout(count)) for each in (source, target))
            for i in range(count):
                result[i] = given[i].to(target.dtype)

        def converted(values, source, target):
            result = np.zeros(len(values), f"u{target.width // 8}")
            addresses = [ctypes.c_void_p(each.ctypes.data).value for each in (values, result)]
            pointers = [make_ptr(*each) for each in zip((source, target), addresses, strict=True)]
            k.cute.compile(convert, *pointers, 0, options=k.PLAIN).export_to_c(".", "k")
            k.load_module("k.o").k(*pointers, len(values))
            return result

        def nearest_bfloat(value):
            if not math.isfinite(value) or not value:
                return value
            step = Fraction(2) ** (max(math.frexp(value)[1], -125) - 8)
            rounded = abs(round(Fraction(value) / step) * step)
            return math.copysign(math.inf if rounded >= 2**128 else rounded, value)

        def assert_same(got, expected):
            np.testing.assert_array_equal(got, expected)
            np.testing.assert_array_equal(np.signbit(got), np.signbit(expected))

        np.seterr(all="ignore")
        patterns = np.arange(2**16, dtype="u2")
        assert_same(converted(patterns, Float16, Float32).view("f4"), patterns.view("f2").astype("f4"))
        bfloats = (patterns[::7].astype("u4") << 16).view("f4")
        for kind, source in (("f4", Float32), ("f8", k.cutlass.Float64)):
            halves = patterns.view("f2").astype(kind)
            ties = [(halves[1:] + halves[:-1]) / 2, (bfloats.view("u4") | 0x8000).view("f4").astype(kind)]
            edges = np.array([65519.9, 65520, 1e300, 5e-324, 3.4e38, -0.0, math.inf], "f8").astype(kind)
            values = np.concatenate([edges, halves, *ties, *(np.nextafter(t, t * way) for t in ties for way in (0, 2))])
            assert_same(converted(values, source, Float16).view("f2"), values.astype("f2"))
            values = np.concatenate([edges, values[::11]])
            got = (converted(values, source, BFloat16).astype("u4") << 16).view("f4")
            assert_same(got, np.array([nearest_bfloat(float(each)) for each in values], "f4"))
        return "held"

    assert fresh(scenario).value == "held"


def test_the_routines_stay_inside_the_object():
    fresh(export_casts)
    link("int main(void) {}", "a.o", "a_ffi.o", RUNTIME, *TVM_FFI)
    assert " __trunc" not in sh("nm", "--extern-only", "a.o", "a_ffi.o").stdout
