"""NVIDIA's example scripts as programs."""

import re
import runpy
import sys
from functools import partial
from pathlib import Path

from .program import Program

# These need several GPUs, JAX or CMake, or time other examples.
LEFT_OUT = re.compile(r"distributed|jax|/ffi/|/bench_")
ARCHS = {
    "iket": "sm_100a",
    "geforce": "sm_120a",
    "sm103": "sm_103a",
    "hopper|ampere|dsl_tutorials": "sm_90a",
    "": "sm_100a",
}
# For scripts that would first profile, or fill gigabytes.
ARGUMENTS = {
    "mamba2_ssd": "--gbehcdln 2,2,2,2,4,64,128,128 --skip_ref_check",
    "torch_grouped_mm": "--experts 8 --hidden 256 --intermediate 256 --perf_run --perf_e2e",
    "torch_scaled_grouped_mm": "--perf_run --perf_e2e",
}


def examples(checkout):
    root = Path(checkout, "examples/python/CuTeDSL").resolve(strict=True)
    for script in sorted(root.rglob("*.py")):
        path = str(script.relative_to(root).with_suffix(""))
        if "__main__" in script.read_text() and not LEFT_OUT.search(path):
            arch = next(arch for pattern, arch in ARCHS.items() if re.search(pattern, path))
            yield Program(f"example-{path.replace('/', '.')}", arch, None, partial(_run_script, script))


def _run_script(script):
    sys.argv = [str(script), *ARGUMENTS.get(script.stem, "").split()]
    sys.path.insert(0, str(script.parent))
    runpy.run_path(str(script), run_name="__main__")
