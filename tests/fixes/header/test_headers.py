"""Headers tell the truth, compile, and report a failed load."""

import os
from pathlib import Path

from c_tools import assert_headers_compile, link_with_stand_in
from harness import STOCK, fresh, sh


def test_the_kernel_gets_what_c_sends():
    def scenario():
        from hypothesis import HealthCheck, example, given, settings
        from hypothesis import strategies as st

        import c_tools
        import kernels as k
        from harness import sh

        @k.cute.jit
        def echo(before: k.cutlass.Int8, t: k.cute.Tensor, after: k.Int64):
            for i in k.cutlass.range_constexpr(len(t.shape)):
                # Sums, since 4.9.0 drops kernel arguments that are constant or equal.
                k.show(after + t.shape[i], t.stride[i] - after, k.Int64(before), after).launch(**k.ONE_THREAD)

        widths = st.sampled_from([None, 32, 64])

        @settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
        @given(st.lists(st.tuples(widths, widths), min_size=1, max_size=4))
        @example([(64, 32), (32, 32)])
        @example([(32, 32), (32, 64), (32, 32)])
        def check(dimensions):
            fakes, values, initialisers = [], [], ["0"]
            for group, bits in enumerate(zip(*dimensions, strict=True)):
                # Within 32 bits: in host code the DSL narrows even a 64-bit t.shape[i].
                sent = [2**30 + 10 * group + index if each else index + 2 for index, each in enumerate(bits)]
                pairs = list(zip(bits, sent, strict=True))
                fakes.append(tuple(k.cute.sym_int(each) if each else value for each, value in pairs))
                values.append(sent)
                if dynamic := [str(value) for each, value in pairs if each]:
                    initialisers.append(f"{{{', '.join(dynamic)}}}")
            tensor = k.make_fake_tensor(k.Float32, *fakes)
            k.cute.compile(echo, 0, tensor, 0, options=k.PLAIN).export_to_c(".", "k")
            source = f"""#include "k.h"
                int main(void) {{
                    k_Kernel_Module_t module;
                    k_Tensor_t_t t = {{{", ".join(initialisers)}}};
                    return k_Kernel_Module_Load(&module) || cute_dsl_k_wrapper(&module, -3, &t, 99);
                }}"""
            c_tools.link_with_stand_in(source, "k.o", "-Werror", "-Wmissing-braces")
            expected = [f"sm_90a: {shape + 99} {stride - 99} -3 99" for shape, stride in zip(*values, strict=True)]
            got = sh("./main").stdout.splitlines()
            assert got == expected, (got, expected)

        check()
        return "held"

    assert fresh(scenario).value == "held"


def test_lists_tuples_real_tensors_and_python_scalars():
    def scenario():
        import numpy as np
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @k.cute.jit
        def mixed(tensors, pair, real, count: int, flag, large: k.cutlass.Constexpr, stream):
            k.show(*[k.Int64(each) for each in (tensors[1].stride[0], *pair, real.stride[0])]).launch(**k.ONE_THREAD)
            k.show(k.Int64(count), k.Int64(flag), k.Int64(count) + 1, k.Int64(count) + 2).launch(**k.ONE_THREAD)

        tensors = [k.make_fake_tensor(k.Float32, (k.cute.sym_int(64),), (k.cute.sym_int(32),)) for _ in range(2)]
        real = from_dlpack(np.zeros((4, 8), "f"), use_32bit_stride=True).mark_layout_dynamic()
        arguments = tensors, (1, 2), real, 3, True, 1e30, k.make_fake_stream()
        k.cute.compile(mixed, *arguments, options=k.PLAIN).export_to_c(".", "k")

    fresh(scenario)
    source = """#include "k.h"
        int main(void) {
            k_Kernel_Module_t module;
            k_TensorList_tensors_t tensors = {{{0, {1}, {2}}, {0, {3}, {4}}}, 2};
            k_Tensor_real_t real = {.dynamic_shapes = {7, 8}, .dynamic_strides = {9}};
            int32_t pair[] = {5, 6};
            return k_Kernel_Module_Load(&module) || cute_dsl_k_wrapper(&module, &tensors, pair, &real, 10, 1, 0);
        }"""
    link_with_stand_in(source, "k.o")
    assert sh("./main").stdout == "sm_90a: 4 5 6 9\nsm_90a: 10 1 11 12\n"


def test_a_scalars_annotation_wins_over_its_example_value():
    def scenario():
        from cutlass import BFloat16, Float16, Float32, Float64

        import kernels as k

        @k.cute.jit
        def scalars(a: Float64, b: Float16, c: BFloat16, d: k.Int64):
            k.show(a.to(k.Int64), b.to(Float32).to(k.Int64), c.to(Float32).to(k.Int64), d).launch(**k.ONE_THREAD)

        k.cute.compile(scalars, 0.0, 0, Float32(0), k.cutlass.Int8(0), options=k.PLAIN).export_to_c(".", "k")

    fresh(scenario)
    source = """#include "k.h"
        int main(void) {
            k_Kernel_Module_t module;
            return k_Kernel_Module_Load(&module)
                || cute_dsl_k_wrapper(&module, 16777217, (__half_raw){0x4000}, (__nv_bfloat16_raw){0x4040}, 1L << 40);
        }"""
    link_with_stand_in(source, "k.o")
    assert sh("./main").stdout == f"sm_90a: 16777217 2 3 {2**40}\n"


FILE_NAMES = ["scale-f32", "3d", "my kernel", 'a"b\\c*%s', "ядро", "v1.2", "int"]


def test_every_header_compiles_alone_and_beside_the_others():
    def scenario(file_names):
        from cutlass import BFloat16, Float16, Int32, cute

        import kernels as k

        @cute.jit
        def typed(a):
            pass

        @cute.jit
        def keywords(new: Int32, module: cute.Tensor, args: Int32, ret: Int32, ret_: Int32, int32_t: Int32):
            k.show(*[k.Int64(each) for each in (new, args, ret, ret_)]).launch(**k.ONE_THREAD)

        @cute.jit
        def macros(NULL: Int32, N: Float16, linux: BFloat16, __restrict: float, _Bool: bool, cudaStreamDefault: int):
            pass

        @cute.jit
        def nothing():
            pass

        def export(name, function, *arguments):
            cute.compile(function, *arguments, options=k.PLAIN).export_to_c(".", name)

        integers = [f"{kind}{bits}" for kind in ("Int", "Uint") for bits in (8, 16, 32, 64)]
        for name in [*integers, "Boolean", "Float16", "BFloat16", "TFloat32", "Float32", "Float64"]:
            export(name, typed, getattr(k.cutlass, name)(1))
        export("symbolic", typed, cute.sym_int(64))
        export("absent", typed, None)
        export("keywords", keywords, 0, k.scale_arguments()[1], 0, 0, 0, 0)
        export("macros", macros, 0, Float16(0), BFloat16(0), 0.0, True, 0)
        export("nothing", nothing)
        compiled = k.compile_report()
        for name in file_names:
            compiled.export_to_c(".", name)
            assert k.load_module(f"{name}.o")[name]

    fresh(scenario, FILE_NAMES)
    headers = sorted(path.name for path in Path().glob("*.h"))
    assert len(headers) == 19 + len(FILE_NAMES)
    assert_headers_compile(*headers, before="#define N 1024\n")
    for header in ("BFloat16.h", "nothing.h"):
        assert_headers_compile(header)

    source = """#include "scale-f32.h"\n#include "keywords.h"\n#include "nothing.h"
        int main(void) {
            scale_f32_Kernel_Module_t a;
            keywords_Kernel_Module_t b;
            nothing_Kernel_Module_t c;
            keywords_Tensor_module_t t = {0, {1}};
            return scale_f32_Kernel_Module_Load(&a) || cute_dsl_scale_f32_wrapper(&a, 1, 1, 0)
                || keywords_Kernel_Module_Load(&b) || cute_dsl_keywords_wrapper(&b, 5, &t, 6, 7, 8, 9)
                || nothing_Kernel_Module_Load(&c) || cute_dsl_nothing_wrapper(&c);
        }"""
    link_with_stand_in(source, *(f"./{path}" for path in Path().glob("*.o")))
    assert sh("./main").stdout == "sm_90a: 1 2 3 4\nsm_90a: 5 6 7 8\n"


def test_refusals_come_before_anything_is_written():
    def scenario():
        import kernels as k

        @k.cute.jit
        def unsupported(pair):
            pass

        no_c_type = k.cute.compile(unsupported, (1.5, k.Int64(2)), options=k.PLAIN)
        return k.error_of(no_c_type.export_to_c, ".", "k")

    bad_type = fresh(scenario).value
    assert "Unsupported argument" in bad_type
    assert "bug in the DSL" not in bad_type
    assert os.listdir() == []


def export_report():
    import ctypes

    import kernels as k

    ctypes.CDLL(k.runtime(), ctypes.RTLD_GLOBAL)
    k.compile_report().export_to_c(".", "k")


def test_a_failed_load_is_seen():
    fresh(export_report)
    source = """#include "k.h"
        int main(int argc, char **argv) {
            k_Kernel_Module_t module;
            int status = k_Kernel_Module_Load(&module);
            if (argc > 1) cudaSetDevice(1), cute_dsl_k_wrapper(&module, 1, 1, 0);
            return status;
        }"""
    link_with_stand_in(source, "k.o")
    assert sh("./main").stdout == ""
    assert sh("./main", check=False, LOAD_STATUS=2).returncode == 2
    # As on stock, a device of another arch does not keep the kernels from the next one.
    mixed = sh("./main", "launch", check=False, DEVICES="80,90")
    assert (mixed.returncode, mixed.stdout.splitlines()[-1]) == (209, "sm_90a: 1 2 3 4")


def test_a_caller_of_stocks_header_builds_with_both():
    def loads():
        import kernels as k

        return callable(k.load_module("k.o").k)

    source = """#include "k.h"
        int main(void) {
            k_Kernel_Module_t module;
            k_Kernel_Module_Load(&module);
            int status = cute_dsl_k_wrapper(&module, 1, 1, 0);
            k_Kernel_Module_Unload(&module);
            return status;
        }"""
    for variables in (STOCK, {}):
        fresh(export_report, **variables)
        link_with_stand_in(source, "k.o", "-Wall", "-Werror")
        assert sh("./main").stdout == "sm_90a: 1 2 3 4\n"
        assert fresh(loads).value is True
