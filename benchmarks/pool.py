"""Cold compiles of real kernels: stock's serial loop against a forked pool, and the cost of a pickle.

    python benchmarks/pool.py [PATTERN]

PATTERN is a regular expression that chooses among the kernels of pool_kernels.py. Each side's clock starts after its
imports, and the pool's includes starting the workers and loading their results. With a Hopper GPU, it then runs every
kernel on both sides and fails unless their outputs have the same bits.
"""

import contextlib
import hashlib
import json
import multiprocessing
import os
import pickle
import re
import statistics
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

from measuring import pythons, real_kernels, run

ROUNDS = int(os.environ.get("ROUNDS", 3))
CORES = len(os.sched_getaffinity(0))
PICKLED = "attention-128-causal-bfloat16"


class Compiled(BaseException):
    """Carries the result of `cute.compile` out of a library's entry point, before the launch."""


@contextlib.contextmanager
def without_cuda():
    """PyTorch would start CUDA for its first fake tensor."""
    from torch._subclasses.fake_tensor import FakeTensorMode

    with mock.patch("torch.cuda.is_available", lambda: False), FakeTensorMode():
        yield


def compile_one(name):
    from cutlass import cute
    from pool_kernels import KERNELS

    def compile_and_leave(*arguments, _compile=cute.compile, **keywords):
        raise Compiled(_compile(*arguments, **keywords))

    try:
        with without_cuda(), mock.patch.object(cute, "compile", compile_and_leave):
            KERNELS[name].run(*KERNELS[name].empty_tensors())
    except Compiled as done:
        return done.args[0]
    raise AssertionError(f"{name} compiled nothing")


def digest_of_outputs(name, compiled):
    """The library gets `compiled` when it asks for a compile."""
    import torch
    from pool_kernels import KERNELS

    with mock.patch("cutlass.cute.compile", side_effect=[compiled]) as asked:
        outputs = KERNELS[name].run(*KERNELS[name].tensors())
    assert asked.called and all(each.isfinite().all() and each.any() for each in outputs), name
    return [hashlib.sha256(each.contiguous().view(torch.uint8).cpu().numpy()).hexdigest() for each in outputs]


@contextlib.contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, CUTE_DSL_CACHE_DIR=folder):
        yield


def in_a_pool(names):
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(compile_one, names))


def time_a_pickle():
    with empty_cache():
        compiled = compile_one(PICKLED)
    data = pickle.dumps(compiled)
    steps = {"dumps": lambda: pickle.dumps(compiled), "loads": lambda: pickle.loads(data)}
    medians = {name: statistics.median(timeit.repeat(step, number=1, repeat=21)) for name, step in steps.items()}
    return medians | {"bytes": len(data)}


def measure(side, pattern):
    import torch
    from pool_kernels import KERNELS

    with without_cuda():  # The first fake tensor imports much of PyTorch.
        torch.empty_like(torch.empty(1, device="cuda"))
    names, seconds = [name for name in KERNELS if re.search(pattern, name)], []
    for _ in range(1 if side == "stock" else ROUNDS):
        with empty_cache():
            start = time.perf_counter()
            compiled = [*map(compile_one, names)] if side == "stock" else in_a_pool(names)
            seconds.append(time.perf_counter() - start)
    pickled = side == "ours" and time_a_pickle()  # Once a kernel has run, its library compiles it no more.
    outputs = torch.cuda.is_available() and dict(zip(names, map(digest_of_outputs, names, compiled), strict=True))
    return {"count": len(names), "seconds": seconds, "outputs": outputs, "pickle": pickled}


def main(pattern=""):
    def result_of(python, side):
        printed = run(python, __file__, "--measure", side, pattern, **real_kernels.settings("sm_90a"))[1]
        return json.loads(printed.splitlines()[-1])

    with pythons() as (_, stocks_python, our_python):
        ours = result_of(our_python, "ours")
        print(f"pool of {CORES}, {ours['count']} kernels:", *(f"{each:.2f} s" for each in ours["seconds"]))
        dumps, loads, size = ours["pickle"].values()
        print(f"{PICKLED}: dumps {dumps * 1000:.2f} ms, loads {loads * 1000:.2f} ms, {size} bytes", flush=True)
        stock = result_of(stocks_python, "stock")
    (serial,) = stock["seconds"]
    print(f"stock's loop: {serial:.2f} s, {serial / statistics.median(ours['seconds']):.2f} times the pool's median")
    if not stock["outputs"]:
        print("There is no GPU, so the outputs were not compared.")
    elif differing := [name for name, digests in stock["outputs"].items() if digests != ours["outputs"][name]]:
        sys.exit(f"The outputs differ from stock's: {', '.join(differing)}")
    else:
        print(f"All {len(stock['outputs'])} kernels gave stock's outputs.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(f"\n{json.dumps(measure(*sys.argv[2:]))}")
    else:
        main(*sys.argv[1:])
