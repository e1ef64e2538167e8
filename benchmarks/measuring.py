"""What the benchmarks share: the two Pythons, the kernels, and printing a comparison."""

import contextlib
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests/downstream"))
real_kernels = importlib.import_module("real_kernels")


class Row(NamedTuple):
    arch: str
    package: str = ""  # The library, for a kernel that is no example.
    function: str = ""  # Of real_kernels, or of workload.py.
    own_cache: str = ""  # The library's function that loads from its own cache.
    fingerprint: str = ""  # Its function that digests its sources, unless `own_cache` calls that.


_FLASH_CACHE = "flash_attn.cute.cache_utils:JITPersistentCache._try_load_from_storage"
_FLASH_FINGERPRINT = "flash_attn.cute.cache_utils:_compute_source_fingerprint"
_FLASHINFER_CACHE = "flashinfer.jit.cute_dsl_core:build_and_load_cute_dsl_kernel"
ROWS = {
    "example": Row("sm_90a"),
    "attention": Row("sm_80"),
    "gemm": Row("sm_90a"),
    "gemm-tvm-ffi": Row("sm_90a"),
    "flash-forward": Row("sm_90a", "flash_attn", "flash_forward", _FLASH_CACHE, _FLASH_FINGERPRINT),
    "flash-backward": Row("sm_90a", "flash_attn", "flash_backward", _FLASH_CACHE, _FLASH_FINGERPRINT),
    "quack-gemm": Row("sm_90a", "quack", "quack_gemm"),
    "quack-softmax": Row("sm_90a", "quack", "quack_softmax", "quack.softmax:Softmax.compile"),
    "flashinfer-rmsnorm": Row("sm_90a", "flashinfer", "flashinfer_stored_rmsnorm", _FLASHINFER_CACHE),
    "cudnn-rmsnorm": Row("sm_100a", "cudnn", "cudnn_rmsnorm"),
}


@contextlib.contextmanager
def pythons():
    """Yields a scratch folder, a Python with this environment's packages less ours, and one with them all."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sites = [Path(folder) for folder in reversed(sys.path) if folder.endswith("site-packages")]
    entries = {entry.name: entry for site in sites if site.is_dir() for entry in site.iterdir()}
    with tempfile.TemporaryDirectory() as folder:
        for side in ("stock", "ours"):
            venv.create(Path(folder, side), symlinks=True)
            (site,) = Path(folder, side).glob("lib/python*/site-packages")
            for name, entry in entries.items():
                if side == "ours" or "cutlass_dsl_fixed" not in name:
                    (site / name).symlink_to(entry)
        yield Path(folder), Path(folder, "stock/bin/python"), Path(folder, "ours/bin/python")


def run(*command, **variables):
    """Returns the seconds that it took, and what it printed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    start = time.perf_counter()
    done = subprocess.run([*map(str, command)], env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return seconds, done.stdout


def in_turns(rounds, *measurements):
    """One list of results for each. They alternate, so that a drifting machine slows all alike."""
    results = [[] for _ in measurements]
    for number in range(rounds):
        for index in sorted(range(len(measurements)), reverse=number % 2):
            results[index].append(measurements[index]())
    return results


def spread(values, form):
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive") if values[1:] else values * 3
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def compare_the_fastest(label, stock, ours, unit="ms", scale=1000):
    """For a machine that is shared, where noise only ever adds time."""
    theirs, mine = min(stock) * scale, min(ours) * scale
    print(f"{label:40} stock {theirs:9.1f} {unit}  ours {mine:9.1f} {unit}  stock/ours {theirs / mine:.2f}", flush=True)


def compare(label, stock, ours, unit="ms", scale=1000):
    """The medians, then the median and quartiles of the ratio within each round."""
    medians = (f"{statistics.median(side) * scale:9.1f} {unit}" for side in (stock, ours))
    ratios = [theirs / mine for theirs, mine in zip(stock, ours, strict=True)]
    print(f"{label:40} stock {next(medians)}  ours {next(medians)}  stock/ours {spread(ratios, '.3f')}", flush=True)
