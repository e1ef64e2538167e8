"""With a GPU's recorded facts, a machine with no GPU builds what stock builds on that GPU."""

import json
import re
from pathlib import Path

import pytest
from real_kernels import NUM_SMS, capability_of
from running import STOCKS_ADDRESSES, binaries, compile_kernels

import played_gpus
from cutlass_dsl_fixed.gpus.arch_table import attributes_of
from harness import SEARCH_PATH, STOCK, cli, fresh, run_python

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
HERE = {"PYTHONPATH": f"{Path(__file__).parent}:{SEARCH_PATH}"}
PERSISTENT_GEMM = "asking_kernels:quack_persistent_gemm"


def record(**variables):
    """The variable that names the file."""
    Path("gpu.json").write_text(cli("gpu", **variables).stdout)
    return {"CUTLASS_DSL_FIXED_GPU": "gpu.json"}


def played(arch):
    return {"LD_LIBRARY_PATH": played_gpus.build(Path.cwd()), "GPUS": f"{capability_of(arch)}:{NUM_SMS[arch]}"}


def small_gemms(steps, **variables):
    done = run_python(Path(__file__).with_name("small_gemms.py"), *steps.split(), cold=True, **variables)
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.full
def test_small_gemms_that_ask_about_the_gpu():
    gpu = played("sm_90a")
    built = small_gemms("compile export load", **record(**gpu), **NO_GPU)["built"]
    assert built == small_gemms("start compile", **gpu, **STOCK)["built"]
    assert (built["two_blocks"]["shared_memory"], built["persistent"]["constants"]) == (["233472"], [66])


@pytest.mark.full
@pytest.mark.parametrize("arch", NUM_SMS)
def test_real_kernels_that_ask_about_the_gpu(arch):
    gpu, quantiser = played(arch), "asking_kernels:flashinfer_mxfp8_quantize"
    names = [quantiser, PERSISTENT_GEMM]
    ours = compile_kernels(arch, names, **record(**gpu), **NO_GPU, **STOCKS_ADDRESSES)
    stock = compile_kernels(arch, ["asking_kernels:start_cuda", *names], **gpu, **STOCK)
    assert binaries(ours)[quantiser] == binaries(stock)[quantiser] != []
    # Stock goes on to compile HardwareInfo's probe.
    assert binaries(ours)[PERSISTENT_GEMM] == binaries(stock)[PERSISTENT_GEMM][:1] != []
    for done in (ours, stock):
        assert f"clusters: {NUM_SMS[arch] // 2}\n" in done.stdout


@pytest.mark.gpu
def test_the_record_and_the_table_hold_what_stock_answers():
    def on_stock(names):
        import torch
        from cutlass.base_dsl.runtime.cuda import cuda, get_device_attribute
        from cutlass.utils import HardwareInfo

        torch.zeros(1, device="cuda")
        attributes = {name: getattr(cuda.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}") for name in names}
        facts = {name: int(get_device_attribute(attribute)) for name, attribute in attributes.items()}
        hardware = HardwareInfo()
        facts["MULTIPROCESSOR_COUNT"] = hardware.get_device_multiprocessor_count()
        facts["L2_CACHE_SIZE"] = hardware.get_l2_cache_size_in_bytes()
        for size in (1, 2, 3, 4, 8, 16):
            facts[f"MAX_ACTIVE_CLUSTERS_OF_{size}"] = int(hardware.get_max_active_clusters(size))
        return facts, torch.cuda.get_device_name()

    done, table = cli("gpu"), attributes_of("sm_90a")
    recorded, (facts, name) = json.loads(done.stdout), fresh(on_stock, list(table), **STOCK).value
    assert {name: recorded["facts"].get(name) for name in facts} == facts
    assert {name: facts[name] for name in table} == table
    assert (recorded["name"], recorded["arch"], done.stderr) == (name, "sm_90", "")
    assert "finds no GPU" in cli("gpu", check=False, **NO_GPU).stderr


@pytest.mark.gpu
def test_built_with_the_gpu_hidden_they_give_stocks_binaries_and_numbers():
    stock = small_gemms("start compile run", **STOCK)
    assert small_gemms("compile export", **record(), **NO_GPU)["built"] == stock["built"]
    assert small_gemms("load run")["numbers"] == stock["numbers"]
    # With no file the GPU itself answers, whether or not the program has started CUDA.
    for steps in ("start compile run", "compile run"):
        assert small_gemms(steps) == stock


@pytest.mark.gpu
def test_quacks_persistent_gemm_is_planned_and_built_as_on_stock():
    def on_the_gpu():
        import hashlib

        import torch
        from asking_kernels import quack_gemm
        from cutlass import cute
        from real_kernels import RecordingCompile

        records = []
        cute.compile = RecordingCompile(cute.compile, records)
        torch.manual_seed(0)
        a, b, out = (torch.randn(1, 4096, 4096, device="cuda", dtype=torch.bfloat16) for _ in range(3))
        plan = quack_gemm(a, b, out)
        torch.testing.assert_close(out.float(), a.float() @ b.float().mT, atol=0.5, rtol=0.02)
        numbers = hashlib.sha256(out.float().cpu().numpy().tobytes()).hexdigest()
        return records[0]["binary"], int(plan.max_active_clusters), numbers

    file = record()
    ours, stock = (fresh(on_the_gpu, **HERE, **variables, QUACK_CACHE_ENABLED=0).value for variables in (file, STOCK))
    assert ours == stock
    hidden = compile_kernels("sm_90a", [PERSISTENT_GEMM], **file, **NO_GPU)
    clusters = int(re.search(r"clusters: (\d+)", hidden.stdout)[1])
    assert (*binaries(hidden)[PERSISTENT_GEMM], clusters) == stock[:2]


@pytest.mark.gpu
@pytest.mark.parametrize("tvm_ffi", [False, True])
def test_a_compile_for_a_stated_arch_leaves_cuda_uninitialised_and_can_be_called(tvm_ffi):
    def scenario(tvm_ffi):
        import ctypes
        import os

        from cuda.bindings import runtime

        import kernels as k

        @k.cute.jit
        def launch(n: k.Int64):
            k.show(n, n + 1, n + 2, n + 3).launch(**k.ONE_THREAD, min_blocks_per_mp=2)

        compiled = k.cute.compile(launch, k.Int64(0), options=k.TVM_FFI if tvm_ffi else k.PLAIN)
        if not (child := os.fork()):
            os._exit(ctypes.CDLL("libcuda.so.1").cuInit(0))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        compiled(5)
        finished = int(runtime.cudaDeviceSynchronize()[0])
        ctypes.CDLL(None).fflush(None)
        return status, finished

    done = fresh(scenario, tvm_ffi)
    assert done.value == (0, 0)
    assert "5 6 7 8" in done.stdout
