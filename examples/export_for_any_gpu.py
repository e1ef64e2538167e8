"""Export one kernel for four GPUs, link them all into one static C program, and run it if there is a GPU.

It needs a C compiler and CUDA's headers (the `toolkit` extra), and no GPU. Only the link flags come from
cutlass-dsl-fixed: the rest is ordinary CuTe DSL.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import cutlass
from cuda.bindings.driver import CUstream
from cutlass import cute
from cutlass.cute.runtime import make_fake_compact_tensor, make_fake_stream

# Each arch, and the compute capabilities that run it, as a C condition.
ARCHS = {"sm_80": "cc / 10 == 8", "sm_90a": "cc == 90", "sm_100f": "cc / 10 == 10", "sm_120": "cc / 10 == 12"}

RUN_ONE = """
    if ({fits}) {{
        {arch}_Kernel_Module_t module;
        {arch}_Tensor_x_t x_arg = {{x, {{N}}}};
        {arch}_Tensor_y_t y_arg = {{y, {{N}}}};
        if ({arch}_Kernel_Module_Load(&module) || cute_dsl_{arch}_wrapper(&module, 2, &x_arg, &y_arg, 0)) return 1;
        ran = "{arch}";
    }}"""

MAIN = """{includes}
enum {{ N = 1000 }};
int main(void) {{
    int major, minor, wrong = 0;
    if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0)) return puts("no GPU: not run") < 0;
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
    int cc = 10 * major + minor;
    const char *ran = NULL;
    float *x, *y;
    if (cudaMallocHost((void **)&x, N * sizeof *x) || cudaMallocHost((void **)&y, N * sizeof *y)) return 1;
    for (int i = 0; i < N; ++i) x[i] = i, y[i] = 1;
    {runs}
    if (!ran) return printf("no object fits this sm_%d GPU: not run\\n", cc) < 0;
    if (cudaDeviceSynchronize()) return 1;
    for (int i = 0; i < N; ++i) wrong += y[i] != 2 * i + 1;
    printf("ran %s on the GPU: %d of %d numbers are right\\n", ran, N - wrong, N);
    return wrong != 0;
}}
"""


@cute.kernel
def saxpy_kernel(a: cutlass.Float32, x: cute.Tensor, y: cute.Tensor):
    i = cute.arch.block_idx()[0] * 256 + cute.arch.thread_idx()[0]
    if i < x.shape[0]:
        y[i] = a * x[i] + y[i]


@cute.jit
def saxpy(a: cutlass.Float32, x: cute.Tensor, y: cute.Tensor, stream: CUstream):
    saxpy_kernel(a, x, y).launch(grid=((x.shape[0] + 255) // 256, 1, 1), block=(256, 1, 1), stream=stream)


def export(arch, folder):
    x, y = (make_fake_compact_tensor(cutlass.Float32, (cute.sym_int(),)) for _ in range(2))
    compiled = cute.compile(saxpy, cutlass.Float32(0), x, y, make_fake_stream(), options=f"--gpu-arch {arch}")
    compiled.export_to_c(folder, arch)
    code = Path(folder, f"{arch}.o").read_bytes()
    built_for = re.search(rb"-arch (sm_\w+)", code)[1].decode()  # ptxas notes its options in the GPU binary.
    if built_for != arch:
        sys.exit(f"{arch}.o holds code for {built_for}")
    print(f"exported {arch}.o: {len(code)} bytes, with GPU code for {built_for}")


def link(folder):
    includes = "".join(f'#include "{arch}.h"\n' for arch in ARCHS)
    runs = "".join(RUN_ONE.format(arch=arch, fits=fits) for arch, fits in ARCHS.items())
    Path(folder, "main.c").write_text(MAIN.format(includes=includes, runs=runs))
    config = [sys.executable, "-m", "cutlass_dsl_fixed", "config", "--cflags", "--static"]
    flags = shlex.split(subprocess.check_output(config, text=True))
    objects = [f"{arch}.o" for arch in ARCHS]
    compiler = shlex.split(os.environ.get("CC") or "cc")
    subprocess.run([*compiler, "main.c", *objects, *flags, "-o", "main"], cwd=folder, check=True)
    print(f"linked {len(objects)} objects against the static runtime", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for arch in ARCHS:
            export(arch, folder)
        link(folder)
        sys.exit(subprocess.run([Path(folder, "main")]).returncode)
