"""On a real Hopper GPU. What is exported here is exported with the GPU hidden, as on a build machine."""

import sys

import numpy as np
import pytest

from c_tools import RUNTIME, STATIC_CUDA, TVM_FFI, link, shared_library
from harness import RELEASE, STOCK, fresh, needs, script_for, sh
from pages import build_the_gemm_example
from specs import build, write_spec

pytestmark = pytest.mark.gpu
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}

# Scales every second one of 2000 numbers by 1.5, through a 32-bit stride, and prints them all.
SCALE = """
#include <cuda_runtime.h>
#include <stdio.h>
#include <tvm/ffi/c_api.h>
%s
int main(void) {
    float *x;
    if (cudaMallocHost((void **)&x, 2000 * sizeof *x)) return 1;
    for (int i = 0; i < 2000; ++i) x[i] = i / 8.0f;
    if (run(x) || cudaDeviceSynchronize()) return 2;
    for (int i = 0; i < 2000; ++i) printf("%%.9g ", x[i]);
}
"""
PLAIN_CALL = """#include "k.h"
static int run(float *data) {
    k_Kernel_Module_t module;
    k_Tensor_x_t x = {data, {1000}, {2}};
    return k_Kernel_Module_Load(&module) || cute_dsl_k_wrapper(&module, 1.5f, &x, 0);
}"""
TWO_USERS = """#include "k.h"
static int run(float *data) {
    k_Kernel_Module_t a, b;
    k_Tensor_x_t first = {data, {500}, {2}}, second = {data + 1000, {500}, {2}};
    if (k_Kernel_Module_Load(&a) || k_Kernel_Module_Load(&b)) return 1;
    k_Kernel_Module_Unload(&b);
    if (cute_dsl_k_wrapper(&a, 1.5f, &first, 0) || cudaDeviceSynchronize()) return 1;
    k_Kernel_Module_Unload(&a);
    return k_Kernel_Module_Load(&b) || cute_dsl_k_wrapper(&b, 1.5f, &second, 0);
}"""
BREACH_FIRST = """#include "out/demo.h"
static int run(float *data) {
    demo_k_x_t misaligned = {(char *)data + 1, {1000}, {2}}, odd = {data, {1000}, {1}}, x = {data, {1000}, {2}};
    return demo_load() || demo_k(9, &misaligned, 0) != 1 || demo_k(9, &odd, 0) != 1 || demo_k(1.5f, &x, 0);
}"""
TVM_FFI_CALL = """int __tvm_ffi_k(void *, const TVMFFIAny *, int32_t, TVMFFIAny *);
static int run(float *data) {
    DLTensor x = {data, {kDLCUDA, 0}, 1, {kDLFloat, 32, 1}, (int64_t[]){1000}, (int64_t[]){2}};
    TVMFFIAny args[] = {{kTVMFFIFloat, .v_float64 = 1.5}, {kTVMFFIDLTensorPtr, .v_ptr = &x}, {kTVMFFIOpaquePtr}};
    return __tvm_ffi_k(NULL, args, 3, &(TVMFFIAny){0});
}"""


def export(arch, tvm_ffi):
    import kernels as k

    arguments = k.scale_arguments(stride=k.cute.sym_int(32))
    compiled = k.cute.compile(k.scale, *arguments, options=f"--gpu-arch {arch}" + " --enable-tvm-ffi" * tvm_ffi)
    compiled.export_to_c("k.o" if tvm_ffi else ".", "k")


def assert_main_scales():
    expected = np.arange(2000, dtype="f") / 8
    expected[::2] *= 1.5
    np.testing.assert_array_equal(np.array(sh("./main").stdout.split(), "f"), expected)


@pytest.mark.parametrize("arch", ["sm_80", "sm_100a"])
def test_export_for_another_gpu_whose_load_then_fails(arch):
    stock = sh(sys.executable, script_for(export, arch, False), check=False, **STOCK)
    assert ("Symbols not found" in stock.stderr) == (RELEASE < "4.9.0")
    fresh(export, arch, False)
    link(
        '#include "k.h"\nint main(void) { k_Kernel_Module_t m; return k_Kernel_Module_Load(&m); }', "k.o", *STATIC_CUDA
    )
    assert sh("./main", check=False).returncode == 209


@pytest.mark.parametrize("tvm_ffi", [False, True])
def test_a_statically_linked_object_gives_numpys_numbers(tvm_ffi):
    fresh(export, "sm_90a", tvm_ffi, **NO_GPU)
    link(SCALE % (TVM_FFI_CALL if tvm_ffi else PLAIN_CALL), "k.o", *STATIC_CUDA, *TVM_FFI)
    assert_main_scales()


def test_one_users_unload_leaves_the_others_kernels():
    fresh(export, "sm_90a", False, **NO_GPU)
    link(SCALE % TWO_USERS, "k.o", *STATIC_CUDA)
    assert_main_scales()


def test_python_users_of_a_library_and_of_its_successor():
    def export_factors():
        import kernels as k

        @k.cute.jit
        def times(data: k.cute.Pointer, stream: k.CUstream, factor: k.cutlass.Constexpr):
            k.scale(k.Float32(factor), k.cute.make_tensor(data, k.cute.make_layout((1,))), stream)

        pointer = k.cute.runtime.make_ptr(k.Float32, 0, k.cutlass.AddressSpace.gmem)
        for factor in (2, 3):
            compiled = k.cute.compile(times, pointer, k.make_fake_stream(), factor, options=k.PLAIN)
            compiled.export_to_c(".", f"times{factor}", "times")

    def scenario():
        import ctypes

        from cuda.bindings import runtime

        import kernels as k

        _, address = runtime.cudaMallocHost(4)
        number = ctypes.c_float.from_address(address)

        def factor_of(function):
            number.value = 1
            function(k.cute.runtime.make_ptr(k.Float32, address, k.cutlass.AddressSpace.gmem), k.CUstream(0))
            assert not runtime.cudaDeviceSynchronize()[0]
            return number.value

        staying, leaving, successor = (k.load_module(f"./times{factor}.so").times for factor in (2, 2, 3))
        factors = [factor_of(each) for each in (staying, leaving, successor)]
        leaving.jit_module.unload()
        return [*factors, factor_of(staying)]

    fresh(export_factors, **NO_GPU)
    for name in ("times2", "times3"):
        shared_library(f"{name}.so", "", f"{name}.o", RUNTIME)
    assert fresh(scenario).value == [2, 2, 3, 2]


def test_a_failed_load_fails_again_and_spares_other_functions():
    def scenario():
        import ctypes

        from cuda.bindings import runtime

        import kernels as k

        functions = {}
        for arch in ("sm_80", "sm_90a"):
            k.compile_report(f"--gpu-arch {arch} --enable-tvm-ffi").export_to_c(f"{arch}.o", "k")
            functions[arch] = k.load_module(f"{arch}.o", enable_tvm_ffi=True).k
        errors = [k.error_of(functions["sm_80"], 1, 1, ctypes.c_void_p()) for _ in range(2)]
        functions["sm_90a"](1, 1, ctypes.c_void_p())
        runtime.cudaDeviceSynchronize()
        ctypes.CDLL(None).fflush(None)
        return errors

    done = fresh(scenario)
    assert done.value[0] == done.value[1]
    assert done.stdout.split() == ["1", "2", "3", "4"]


def test_a_breach_leaves_the_context_working():
    write_spec("""
        stride = k.cute.sym_int(32, divisibility=2)
        aot.export(name="k")(lambda arch: (k.scale, k.scale_arguments(stride=stride)))
    """)
    build(archs="sm_90a", **NO_GPU)
    link(SCALE % BREACH_FIRST, "out/libdemo.a", *STATIC_CUDA)
    assert_main_scales()


def test_a_cached_kernel_gives_the_right_numbers():
    def scenario():
        import ctypes

        from cuda.bindings import runtime
        from cutlass.cute.runtime import make_ptr

        import kernels as k
        import pass_runs

        @k.cute.jit
        def double(data: k.cute.Pointer, stream: k.CUstream):
            k.scale(k.Float32(2), k.cute.make_tensor(data, k.cute.make_layout((4,))), stream)

        _, address = runtime.cudaMallocHost(16)
        numbers = (ctypes.c_float * 4).from_address(address)
        numbers[:] = 1, 2, 3, 4
        pointer = make_ptr(k.Float32, address, k.cutlass.AddressSpace.gmem)
        k.cute.compile(double, pointer, k.make_fake_stream())(pointer, k.CUstream(0))
        runtime.cudaDeviceSynchronize()
        return len(pass_runs.pipelines), list(numbers)

    runs = [fresh(scenario, CUTLASS_DSL_FIXED_CACHE=1) for _ in range(2)]
    assert [(run.value, run.stderr) for run in runs] == [((misses, [2, 4, 6, 8]), "") for misses in (1, 0)]


def test_a_tvm_ffi_library():
    write_spec("aot.export(name='k')(lambda arch: (k.scale, k.scale_arguments(stride=k.cute.sym_int(32))))")
    build("--tvm-ffi", archs="sm_80,sm_90a,sm_120", **NO_GPU)
    link(SCALE % TVM_FFI_CALL, "out/libdemo.so", "-Wl,-rpath,out,--no-as-needed", *STATIC_CUDA, *TVM_FFI)
    assert_main_scales()


@needs("cmake")
def test_the_gemm_example(monkeypatch):
    with monkeypatch.context() as hidden:
        hidden.setenv("CUDA_VISIBLE_DEVICES", "")
        program = build_the_gemm_example()
    assert sh(program).stdout == "49152 of 49152 numbers are right\n"


@needs("cmake")
def test_the_gemm_example_without_its_hopper_image():
    assert sh(build_the_gemm_example(without="sm_90a,"), check=False).returncode == 209
