"""Stock and ours side by side, in fresh processes, on the release installed for this Python."""

import argparse
import json
import statistics
import tempfile

from measuring import HERE, compare, in_turns, pythons, run, spread

IMPORT = "import time; start = time.perf_counter(); import cutlass.cute; print(time.perf_counter() - start)"


def workload(python, *arguments, **variables):
    return json.loads(run(python, HERE / "workload.py", *arguments, **variables)[1].splitlines()[-1])


def column(results, name):
    return [result[name] for result in results]


def start_up(stock, ours, rounds):
    bare = in_turns(40 * rounds, *(lambda python=python: run(python, "-c", "")[0] for python in (stock, ours)))
    print(
        f"{'start of Python':32} ours - stock {spread([1000 * (b - a) for a, b in zip(*bare, strict=True)], '.2f')} ms"
    )
    imports = (lambda python=python: float(run(python, "-c", IMPORT)[1]) for python in (stock, ours))
    compare("import cutlass.cute", *in_turns(4 * rounds, *imports))
    commands = (stock, "-m", "cutlass.cute.export.aot_config"), (ours, "-m", "cutlass_dsl_fixed", "config")
    flags = (lambda command=command: run(*command, "--ldflags", "--libs")[0] for command in commands)
    compare("link flags", *in_turns(rounds, *flags))


def compiles(name, checkout, folder, stock, ours, rounds):
    def cached(cache):
        return workload(ours, name, checkout, CUTLASS_DSL_FIXED_CACHE=1, CUTE_DSL_CACHE_DIR=cache)

    cached(folder / "warm")
    theirs, hits, misses = in_turns(
        rounds,
        lambda: workload(stock, name, checkout),
        lambda: cached(folder / "warm"),
        lambda: cached(tempfile.mkdtemp(dir=folder)),
    )
    compare(f"{name}: warm compile", column(theirs, "compile"), column(hits, "compile"))
    share = statistics.median(hit["trace"] / hit["compile"] for hit in hits)
    print(f"{name + ': tracing':32} {share:.0%} of a warm compile")
    compare(f"{name}: miss, empty cache", column(theirs, "compile"), column(misses, "compile"))
    compare(f"{name}: peak memory of a miss", column(theirs, "memory"), column(misses, "memory"), "MiB", 1 / 1024)
    compare(f"{name}: export_to_c", column(theirs, "export"), column(misses, "export"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", help="of NVIDIA/cutlass, for its GEMM and attention kernels")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--launch", action="store_true", help="measure only the launch of a kernel, on a GPU")
    options = parser.parse_args()
    with pythons() as (folder, stock, ours):
        print(run(ours, "-m", "cutlass_dsl_fixed", "config", "--version")[1], end="")
        if options.launch:
            launches = (lambda python=python: workload(python, "launch")["launch"] for python in (stock, ours))
            compare("kernel launch", *in_turns(options.rounds, *launches), "us", 1e6)
            return
        start_up(stock, ours, options.rounds)
        for name in ["example", *["gemm", "attention"] * bool(options.checkout)]:
            compiles(name, options.checkout or "", folder, stock, ours, options.rounds)


if __name__ == "__main__":
    main()
