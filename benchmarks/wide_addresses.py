"""The time on a Hopper GPU of ten real kernels whose machine code `wide-addresses` changes, against stock's.

Each kernel has a process for each side. All compile at once, and then take turns to replay CUDA graphs. It fails if the
median ratio of a kernel is above its bound, or if its machine code is stock's. It needs FlashInfer, flash-attention
and quack.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
from functools import partial

from measuring import HERE, in_turns, real_kernels, spread
from widened_kernels import KERNELS

BOUNDS = {"small": 1.05, "large": 1.02}
WORKER = sys.executable, HERE / "widened_kernels.py"
SETTINGS = real_kernels.settings("sm_90a") | {"CUTLASS_DSL_FIXED_CACHE": 0, "OMP_NUM_THREADS": 1}
SIDES = [{name: str(value) for name, value in SETTINGS.items()} | {"CUTLASS_DSL_FIXED": on} for on in "01"]


def start(name, side):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([*WORKER, name], env=os.environ | side, text=True, **pipes)


def seconds(worker, size):
    print(size, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def is_within_bounds(name, workers, rounds):
    verdicts = []
    for size, bound in BOUNDS.items():
        stock, ours = in_turns(rounds, *(partial(seconds, worker, size) for worker in workers))
        ratios = [mine / theirs for theirs, mine in zip(stock, ours, strict=True)]
        verdicts.append(statistics.median(ratios) <= bound)
        theirs, mine = (f"{statistics.median(side) * 1e6:8.2f} us" for side in (stock, ours))
        verdict = spread(ratios, ".3f") + ("" if verdicts[-1] else f", above {bound}")
        print(f"{name:28} {size}  stock {theirs}  ours {mine}  ours/stock {verdict}", flush=True)
    return all(verdicts)


def time_them(names, rounds):
    """Returns the names of those that fail."""
    failed = []
    with contextlib.ExitStack() as running:
        pairs = {name: [running.enter_context(start(name, side)) for side in SIDES] for name in names}
        digests = {name: [worker.stdout.readline() for worker in pair] for name, pair in pairs.items()}
        for name, (stock, ours) in digests.items():
            if not (stock and ours):
                print(f"{name} did not run")
            elif stock == ours:
                print(f"{name} has stock's machine code")
            elif is_within_bounds(name, pairs[name], rounds):
                continue
            failed.append(name)
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(KERNELS), help="only these kernels")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    failed = time_them(arguments.names, arguments.rounds)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
