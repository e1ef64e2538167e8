"""`python -m corpus.cold_and_warm [PATTERN]`: each program traces the same with the cache off, empty and full.

The same traced program has the same key, so nothing needs compiling to show that a warm cache gives the same kernels.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def differences(pattern, scratch):
    """Returns the number of programs that trace, and what is wrong."""
    off = _trace(pattern, scratch, "off", CUTLASS_DSL_FIXED_CACHE="0")
    cold, stored = _trace(pattern, scratch, "cold"), _entries(scratch)
    warm = _trace(pattern, scratch, "warm")
    faults = [f"{name} differs" for name in off if not off[name] == cold[name] == warm[name]]
    if not stored or _entries(scratch) != stored:
        faults.append(f"the cold run stored {len(stored)} entries, and the warm run {len(_entries(scratch) - stored)}")
    return sum(bool(modules) for modules, _ in off.values()), faults


def _entries(scratch):
    return {(path.name, path.stat().st_ino) for path in scratch.rglob("*.preprocessed")}


def _trace(pattern, scratch, name, **variables):
    (folder := scratch / name).mkdir()
    environment = os.environ | {
        "CUTE_DSL_CACHE_DIR": str(scratch / "cache"),
        "CUTE_DSL_ARCH": "sm_100a",
        "CUTE_EXPERIMENTAL_DSL_ARCH": "sm_100a",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTHONHASHSEED": "0",
        "OMP_NUM_THREADS": "1",  # A fork cannot use its parent's threads.
        "XDG_CACHE_HOME": str(folder),
        "FLASHINFER_WORKSPACE_BASE": str(folder),
    }
    command = [sys.executable, "-m", "corpus.tracing", folder, pattern]
    done = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"the {name} run failed:\n{done.stderr}")
    records = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}
    return {name: (record["modules"], bool(record["error"])) for name, record in records.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        count, found = differences("".join(sys.argv[1:2]), Path(temporary))
    print(*found, f"{len(found)} faults in {count} programs", sep="\n")
    sys.exit(bool(found or not count))
