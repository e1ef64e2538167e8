"""What `compile_only` and `direct` gain over stock, through the libraries' own entry points. It needs a Hopper GPU.

pool    The 32 kernels of pool_kernels.py, cold. Stock calls each in turn. We fill the cache in a forked pool with the
        GPU hidden, and a second process then calls each in turn; our time is that of both.
image   The first call of flash-attention, quack's GEMM and its softmax on a new node: on stock, on stock with the
        libraries' own caches warm, and from a cache that was baked with the GPU hidden.

Times are by the wall clock. They leave out imports, the start of CUDA and the making of the input tensors.
"""

import argparse
import contextlib
import hashlib
import json
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from compare import OWN_CACHES_ON, OWN_FOLDERS
from measuring import compare_the_fastest, run

OWN_CACHES_OFF = {name: 1 - value for name, value in OWN_CACHES_ON.items()}
KERNELS = {}  # Of the row that this process measures. Forked workers inherit them.


def load_the_kernels(row):
    import torch
    import tvm_ffi  # noqa: F401  Some libraries leave this to their first compile.
    from pool_kernels import KERNELS as POOL
    from pool_kernels import Kernel

    if row == "pool":
        KERNELS.update(POOL)
        return
    from quack.gemm_interface import gemm

    KERNELS["flash-forward"] = POOL["attention-128-causal-bfloat16"]
    KERNELS["quack-gemm"] = Kernel(lambda a, b: gemm(a, b, tuned=False), [((4096, 4096), torch.bfloat16)] * 2)
    KERNELS["quack-softmax"] = POOL["softmax-4096"]


def fake_tensors():
    from torch._subclasses.fake_tensor import FakeTensorMode

    return FakeTensorMode()


def compile_one(name):
    with fake_tensors():
        KERNELS[name].run(*KERNELS[name].empty_tensors())


def bake(row):
    from cutlass_dsl_fixed import compile_only

    with compile_only():
        load_the_kernels(row)
        with fake_tensors():  # PyTorch imports much when it makes the first.
            next(iter(KERNELS.values())).empty_tensors()
        start = time.perf_counter()
        workers = min(len(os.sched_getaffinity(0)), len(KERNELS))
        with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
            list(pool.map(compile_one, KERNELS))
        return {"seconds": time.perf_counter() - start, "workers": workers}


def call_each(row, *, launches=True):
    """By kernel: the seconds of its first call, those within `cute.compile`, and a digest of the outputs."""
    import torch
    from cutlass import cute
    from workload import timed

    load_the_kernels(row)
    compiles, results = [], {}
    cute.compile = timed(cute.compile, compiles, collects=False)
    with contextlib.nullcontext() if launches else fake_tensors():
        for name, kernel in KERNELS.items():
            tensors = kernel.tensors() if launches else kernel.empty_tensors()
            compiles.clear()
            torch.cuda.synchronize()
            start = time.perf_counter()
            outputs = kernel.run(*tensors)
            torch.cuda.synchronize()
            results[name] = {"call": time.perf_counter() - start, "compile": sum(compiles)}
            contents = (each.flatten().view(torch.uint8).cpu().numpy().tobytes() for each in outputs if launches)
            results[name]["outputs"] = hashlib.sha256(b"".join(contents)).hexdigest()
    return results


def pretend_to_call_each(row):
    from cutlass_dsl_fixed import compile_only

    with compile_only():
        return call_each(row, launches=False)


class Processes:
    """Each measurement has a new one."""

    def __init__(self, folder, row, gpu_file, is_dry):
        self.row, self.is_dry, self.folder = row, is_dry, Path(tempfile.mkdtemp(dir=folder))
        self.gpu_file = {"CUTLASS_DSL_FIXED_GPU": gpu_file}

    def _run(self, step, **variables):
        own = OWN_CACHES_OFF | dict.fromkeys(OWN_FOLDERS, self.folder / "own")
        common = {"CUTE_DSL_ARCH": "sm_90a", "CUTE_DSL_CACHE_DIR": tempfile.mkdtemp(dir=self.folder), **own}
        if self.is_dry and step is call_each:
            step, common = pretend_to_call_each, common | self.gpu_file
        _, printed = run(sys.executable, __file__, "--step", step.__name__, "--rows", self.row, **common | variables)
        return json.loads(printed.splitlines()[-1])

    def on_stock(self, **variables):
        return self._run(
            call_each, **{"CUTLASS_DSL_FIXED_CACHE" if self.is_dry else "CUTLASS_DSL_FIXED": 0}, **variables
        )

    def bake(self):
        where = {"CUTE_DSL_CACHE_DIR": self.folder / "baked", "CUDA_VISIBLE_DEVICES": ""}
        return self._run(bake, CUTLASS_DSL_FIXED_CACHE="direct", **where, **self.gpu_file)

    def serve(self, **variables):
        log = self.folder / "log"
        log.write_text("")
        places = {"CUTLASS_DSL_FIXED_CACHE_LAYERS": self.folder / "baked", "CUTLASS_DSL_FIXED_CACHE_LOG": log}
        results = self._run(call_each, CUTLASS_DSL_FIXED_CACHE="direct", **places, **variables)
        for line in log.read_text().splitlines():
            if not line.startswith("direct") and "HardwareInfo" not in line:
                print(f"NOT A DIRECT HIT: {line}")
        return results


def total(results, part):
    return sum(each[part] for each in results.values())


def compare_the_outputs(stock, ours):
    if differing := [name for name in stock if stock[name]["outputs"] != ours[name]["outputs"]]:
        print(f"OUTPUTS DIFFER FROM STOCK'S: {', '.join(differing)}")


def measure_the_pool(processes):
    stock, baked, served = processes.on_stock(), processes.bake(), processes.serve(**processes.gpu_file)
    compare_the_outputs(stock, served)
    calls = total(served, "call")
    print(f"{baked['workers']} workers took {baked['seconds']:.2f} s, and the {len(served)} calls then {calls:.2f} s")
    compare_the_fastest("compile_only and direct", [total(stock, "call")], [baked["seconds"] + calls], "s", 1)


def measure_the_image(processes):
    with ThreadPoolExecutor() as threads:  # Neither is timed.
        for filling in [threads.submit(processes.bake), threads.submit(processes.on_stock, **OWN_CACHES_ON)]:
            filling.result()
    stock = processes.on_stock()
    sides = {
        "own caches": processes.on_stock(**OWN_CACHES_ON),
        "baked": processes.serve(),
        "baked, GPU file": processes.serve(**processes.gpu_file),  # It spares the probe that counts clusters.
    }
    for side, results in sides.items():
        compare_the_outputs(stock, results)
        for name, each in results.items():
            compare_the_fastest(f"{side}: {name}", [stock[name]["call"]], [each["call"]])
        compare_the_fastest(f"{side}: all three", [total(stock, "call")], [total(results, "call")])
        if side != "own caches":
            compare_the_fastest(f"{side}: in cute.compile", [total(stock, "compile")], [total(results, "compile")])


def main():
    rows = {"pool": measure_the_pool, "image": measure_the_image}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", nargs="+", choices=rows, default=[*rows])
    parser.add_argument("--gpu", help="this machine's GPU file or model; by default the GPU is recorded first")
    parser.add_argument("--dry-run", action="store_true", help="launch nothing, and let no cache stand for stock")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        print(f"\n{json.dumps(globals()[options.step](*options.rows))}", flush=True)
        os._exit(0)  # PyTorch takes a second to shut down.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        if not (gpu_file := options.gpu):
            (gpu_file := Path(folder, "gpu.json")).write_text(run(sys.executable, "-m", "cutlass_dsl_fixed", "gpu")[1])
        for row in options.rows:
            rows[row](Processes(folder, row, gpu_file, options.dry_run))


if __name__ == "__main__":
    main()
