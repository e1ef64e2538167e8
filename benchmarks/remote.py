"""A new node with a warm remote cache on loopback, against stock. It needs no GPU.

Each compile is the first of a new process with an empty cache directory, in wall-clock time, so it pays for importing
the client and connecting. It needs flash-attention, quack, and the servers that .ci/run installs.
"""

import argparse
import collections
import importlib
import sys
import tempfile
from pathlib import Path

from compare import workload
from measuring import HERE, ROWS, compare, pythons, real_kernels

sys.path.append(str(HERE.parent / "tests/support"))
remote_servers = importlib.import_module("remote_servers")

SERVERS = {"redis": remote_servers.Redis, "s3": remote_servers.S3}
KERNELS = ["flash-forward", "quack-gemm", "quack-softmax"]
OUTCOMES = {"1": "hit", "direct": "direct"}


def on_a_new_node(python, name, folder, expected=None, **variables):
    home = tempfile.mkdtemp(dir=folder)
    log = Path(home, "log")
    variables |= real_kernels.settings(ROWS[name].arch) | {"IMPORT_TVM_FFI": 1}
    seconds = workload(python, name, **variables, CUTE_DSL_CACHE_DIR=home, CUTLASS_DSL_FIXED_CACHE_LOG=log)["compile"]
    if expected and {line.split()[0] for line in log.read_text().splitlines()} != {expected}:
        sys.exit(f"{name} was not the '{expected}' that it should be:\n{log.read_text()}")
    return seconds


def measure(kind, options, folder, stock, ours):
    """By mode and kernel, the seconds of each round."""
    seconds = collections.defaultdict(lambda: collections.defaultdict(list))
    with SERVERS[kind]() as server:
        for name in options.kernels:
            settings = {level: server.variables | {"CUTLASS_DSL_FIXED_CACHE": level} for level in options.levels}
            on_a_new_node(ours, name, folder, "miss", **settings.get("direct") or settings["1"])
            for _ in range(options.rounds):
                seconds["stock"][name].append(on_a_new_node(stock, name, folder))
                for level, variables in settings.items():
                    seconds[level][name].append(on_a_new_node(ours, name, folder, OUTCOMES[level], **variables))
    for by_kernel in seconds.values():
        by_kernel["all"] = [*map(sum, zip(*by_kernel.values(), strict=True))]
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=[*SERVERS])
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    parser.add_argument("--levels", nargs="+", choices=OUTCOMES, default=[*OUTCOMES])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for lack in filter(None, (SERVERS[kind].lack() for kind in options.servers)):
        sys.exit(f"This benchmark {lack}.")
    with pythons() as (folder, stock, ours):
        for kind in options.servers:
            seconds = measure(kind, options, folder, stock, ours)
            for level in options.levels:
                for name, times in seconds[level].items():
                    compare(f"{name}: {OUTCOMES[level]} from {kind}", seconds["stock"][name], times)


if __name__ == "__main__":
    main()
