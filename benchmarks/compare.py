"""Stock and ours side by side, in fresh processes, on the release installed for this Python."""

import argparse
import collections
import json
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from measuring import HERE, ROWS, compare, compare_the_fastest, in_turns, pythons, real_kernels, run, spread

OWN_FOLDERS = ("QUACK_CACHE_DIR", "FLASH_ATTENTION_CUTE_DSL_CACHE_DIR", "FLASHINFER_WORKSPACE_BASE")
OWN_CACHES_ON = {
    "QUACK_CACHE_ENABLED": 1,
    "FLASH_ATTENTION_CUTE_DSL_CACHE_ENABLED": 1,
    "FLASHINFER_CUTE_DSL_DISABLE_CACHE": 0,
}
IMPORT = "import time; start = time.perf_counter(); import cutlass.cute; print(time.perf_counter() - start)"


def workload(python, *arguments, **variables):
    return json.loads(run(python, HERE / "workload.py", *arguments, **variables)[1].splitlines()[-1])


def column(results, name):
    return [result[name] for result in results]


def start_up(stock, ours, rounds):
    bare = in_turns(40 * rounds, *(lambda python=python: run(python, "-c", "")[0] for python in (stock, ours)))
    print(
        f"{'start of Python':40} ours - stock {spread([1000 * (b - a) for a, b in zip(*bare, strict=True)], '.2f')} ms"
    )
    imports = (lambda python=python: float(run(python, "-c", IMPORT)[1]) for python in (stock, ours))
    direct = lambda: float(run(ours, "-c", IMPORT, CUTLASS_DSL_FIXED_CACHE="direct")[1])  # noqa: E731
    on_stock, by_default, under_direct = in_turns(3 * rounds, *imports, direct)
    compare("import cutlass.cute", on_stock, by_default)
    compare("import cutlass.cute under direct", on_stock, under_direct)
    commands = (stock, "-m", "cutlass.cute.export.aot_config"), (ours, "-m", "cutlass_dsl_fixed", "config")
    flags = (lambda command=command: run(*command, "--ldflags", "--libs")[0] for command in commands)
    compare("link flags", *in_turns(rounds, *flags))


def compiles(name, options, folder, stock, ours):
    """The direct level, in the least CPU time of each mode. In each round the cold compiles fill the caches."""
    row = ROWS["quack-softmax"]._replace(own_cache="") if name == "later" else ROWS[name]
    results = collections.defaultdict(list)
    target = real_kernels.settings(row.arch) if row.package else {"CUTE_DSL_ARCH": row.arch}
    target |= {"MEASURE_CPU_TIME": 1, "IMPORT_TVM_FFI": 1}
    for number in range(options.rounds):
        scratch = tempfile.mkdtemp(dir=folder)
        theirs = {variable: f"{scratch}/own" for variable in OWN_FOLDERS} | OWN_CACHES_ON
        direct = {"CUTLASS_DSL_FIXED_CACHE": "direct", "CUTE_DSL_CACHE_DIR": f"{scratch}/direct"}
        cold = [("stock", stock, theirs), ("miss", ours, direct)]
        warm = [("direct", ours, direct), *[("own cache", stock, theirs)] * bool(row.own_cache)]
        for mode, python, variables in [*(cold[::-1] if number % 2 else cold), *warm]:
            log = Path(scratch, f"{mode}.log")
            variables = target | variables | {"CUTLASS_DSL_FIXED_CACHE_LOG": log}
            results[mode].append(workload(python, name, options.checkout, **variables))
            if python == ours and {line.split()[0] for line in log.read_text().splitlines()} != {mode}:
                sys.exit(f"{name} was not the '{mode}' that it should be:\n{log.read_text()}")
    baseline = column(results["stock"], "compile")
    for mode in filter(results.__contains__, ["direct", "own cache", "miss"]):
        seconds = column(results[mode], mode if mode == "own cache" else "compile")
        compare_the_fastest(f"{name}: {mode}", baseline, seconds)
    if "look-up" in results["direct"][0]:
        print(f"{name + ': look-up in direct':40} {1000 * min(column(results['direct'], 'look-up')):.1f} ms")
    misses = results["stock"], results["miss"]
    if not row.package:
        compare(f"{name}: peak memory of a miss", *(column(side, "memory") for side in misses), "MiB", 1 / 1024)
    if name == "example":
        compare(f"{name}: export_to_c", *(column(side, "export") for side in misses))


def repeated_calls(options, folder, stock, ours):
    variables = {"CUTE_DSL_ARCH": "sm_90a", "CUTE_DSL_CACHE_DIR": folder / "calls", "CUTLASS_DSL_FIXED_CACHE": "direct"}
    variables["MEASURE_CPU_TIME"] = 1
    calls = (lambda python=python: workload(python, "call", **variables)["call"] for python in (stock, ours))
    compare_the_fastest("a repeated call", *in_turns(options.rounds, *calls), "us", 1e6)


def by_default(name, options, folder, stock, ours):
    """The traced level with the libraries' own caches off: the least CPU time of each mode over the rounds."""
    row, seconds = ROWS["flash-forward" if name == "ranks" else name], collections.defaultdict(list)
    variables = real_kernels.settings(row.arch) | {"MEASURE_CPU_TIME": 1}
    for number in range(options.rounds):
        scratch = tempfile.mkdtemp(dir=folder)
        cold = [("stock", stock), ("miss", ours)][:: -1 if number % 2 else 1]
        for mode, python in cold if name == "ranks" else [*cold, ("hit", ours)]:
            log = Path(scratch, f"{mode}.log")
            places = {"CUTE_DSL_CACHE_DIR": scratch, "CUTLASS_DSL_FIXED_CACHE_LOG": log}
            seconds[mode].append(workload(python, name, options.checkout, **variables, **places)["compile"])
            if python == stock:
                continue
            words = [line.split()[0] for line in log.read_text().splitlines()]
            if (words.count("miss") != 1) if name == "ranks" else ({*words} != {mode}):
                sys.exit(f"{name} was not the '{mode}' that it should be:\n{log.read_text()}")
    for mode in filter(seconds.__contains__, ["hit", "miss"]):
        compare_the_fastest(f"{name}: {mode}", seconds["stock"], seconds[mode])


def can_run(name, options):
    if name == "later":
        return not options.default and can_run("quack-softmax", options)
    return bool(find_spec(ROWS[name].package)) if ROWS[name].package else name == "example" or bool(options.checkout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", default="", help="of NVIDIA/cutlass, for its GEMM and attention")
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=["start-up", "ranks", "call", "later", *ROWS],
        help="the default is all that can run",
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--default", action="store_true", help="measure only the default level, in CPU time")
    parser.add_argument("--launch", action="store_true", help="measure only the launch of a kernel, on a GPU")
    options = parser.parse_args()
    with pythons() as (folder, stock, ours):
        print(run(ours, "-m", "cutlass_dsl_fixed", "config", "--version")[1], end="")
        if options.launch:
            launches = (lambda python=python: workload(python, "launch")["launch"] for python in (stock, ours))
            compare("kernel launch", *in_turns(options.rounds, *launches), "us", 1e6)
            return
        for name in options.rows or [
            "start-up",
            "call",
            *(each for each in [*ROWS, "later"] if can_run(each, options)),
        ]:
            if name == "start-up":
                start_up(stock, ours, options.rounds)
            elif name == "call":
                repeated_calls(options, folder, stock, ours)
            elif name == "ranks" or (options.default and name in ROWS):
                by_default(name, options, folder, stock, ours)
            else:
                compiles(name, options, folder, stock, ours)


if __name__ == "__main__":
    main()
