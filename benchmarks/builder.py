"""`cutlass-dsl-fixed build` against one stock Python for each kernel and arch, and the cost of dispatch."""

import argparse
import os
import shlex
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from measuring import HERE, compare, in_turns, pythons, run, spread

ARCHS = ["sm_80", "sm_90a", "sm_100a", "sm_120"]
SPEC = HERE / "small_kernels.py"
# Prints the peak memory of the largest worker, in KiB.
BUILD = """
import resource, sys
from cutlass_dsl_fixed import aot
aot.build(sys.argv[1], archs=sys.argv[2], out=sys.argv[3], jobs=int(sys.argv[4]),
          progress=lambda *_: print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""
EMPTY_SPEC = """
from cutlass import cute
from cutlass_dsl_fixed import aot

@cute.jit
def empty():
    pass

aot.export(lambda arch: (empty, ()), name="empty")
"""
TIMER = """
#include <stdio.h>
#include <time.h>
#include "empty.h"
int cudaFree(void *);
int main(void) {
    int status = cudaFree(0) | empty_empty(); /* The first makes the context that a launch would have made. */
    clock_t start = clock();
    for (int i = 0; i < 10000000; ++i) status |= empty_empty();
    printf("%f", (clock() - start) * 1e9 / CLOCKS_PER_SEC / 1e7);
    return status;
}
"""


def builds(folder, stock, ours, jobs, rounds):
    def script():
        commands = [(stock, SPEC, arch, amount, folder) for amount in range(6) for arch in ARCHS]
        start = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(lambda command: run(*command), commands))
        return time.perf_counter() - start

    def build(kernels, cache=None):
        variables = {"KERNELS": kernels, "CUTE_DSL_CACHE_DIR": cache or tempfile.mkdtemp(dir=folder)}
        seconds, peaks = run(ours, "-c", BUILD, SPEC, ",".join(ARCHS), folder / "out", jobs, **variables)
        return seconds, int(peaks.split()[-1]) / 1024

    build(6, folder / "warm")
    theirs, cold, warm = in_turns(rounds, script, lambda: build(6), lambda: build(6, folder / "warm"))
    compare(f"24 pairs, {jobs} at once, cold", theirs, [seconds for seconds, _ in cold])
    compare(f"24 pairs, {jobs} at once, unchanged", theirs, [seconds for seconds, _ in warm])
    seconds, peak = build(60)
    print(f"240 pairs take {spread([seconds / small for small, _ in cold], '.1f')} times as long as 24")
    print(f"peak memory of a worker: {max(each for _, each in cold):.0f} MiB with 24 pairs, {peak:.0f} MiB with 240")


def dispatch(folder, ours, rounds):
    """A whole call of a function that does nothing, with CUDA's real cudaGetDevice."""
    (folder / "empty.py").write_text(EMPTY_SPEC)
    (folder / "timer.c").write_text(TIMER)
    command = ours, "-m", "cutlass_dsl_fixed"
    run(*command, "build", folder / "empty.py", "--arch", ",".join(ARCHS), "-o", folder, "--no-cache")
    flags = shlex.split(run(*command, "config", "--static")[1])
    run("cc", "-O2", folder / "timer.c", folder / "libempty.a", *flags, "-o", folder / "timer")
    print(f"dispatch: {spread([float(run(folder / 'timer')[1]) for _ in range(rounds)], '.1f')} ns a call")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dispatch", action="store_true", help="measure only the cost of dispatch, on a GPU")
    options = parser.parse_args()
    with pythons() as (folder, stock, ours):
        print(run(ours, "-m", "cutlass_dsl_fixed", "config", "--version")[1], end="")
        if options.dispatch:
            dispatch(folder, ours, options.rounds)
        else:
            builds(folder, stock, ours, options.jobs, options.rounds)


if __name__ == "__main__":
    main()
