"""An entry hits wherever the result is the same, and nowhere else."""

import os
from pathlib import Path

import pytest

from harness import run_python
from played_gpus import write_record

PROGRAM = """\
import hashlib, os
import cutlass
from cuda.bindings.driver import CUstream
from cutlass import cute

@cute.kernel
def show(n: cutlass.Int32):
    cute.printf("{}", n * n + 1)

@cute.jit
def launch(n: cutlass.Int32, stream: CUstream):
    show(n).launch(grid=(1, 1, 1), block=(1, 1, 1), stream=stream)

example = int(os.getenv("EXAMPLE", 0))
compiled = cute.compile(launch, cutlass.Int32(example), CUstream(example << 20), options=os.getenv("OPTIONS", ""))
print(hashlib.sha256(compiled.dump_to_object("k")).hexdigest())
"""
# As IPython runs a cell, whose name differs in each session.
NOTEBOOK = f"""\
import linecache, os
cell, name = {PROGRAM!r}, f"/tmp/ipykernel_{{os.getpid()}}/1.py"
linecache.cache[name] = len(cell), None, cell.splitlines(True), name
exec(compile(cell, name, "exec"))
"""


def compiled_in(folder, level, text=PROGRAM, **variables):
    """The digest of the object, and the log's word."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "program.py").write_text(text)
    variables |= {"CUTLASS_DSL_FIXED_CACHE": level, "CUTLASS_DSL_FIXED_CACHE_LOG": os.path.abspath("log")}
    printed = run_python(
        Path(folder, "program.py").absolute(), cwd=folder, **{"CUTE_DSL_ARCH": "sm_90a"} | variables
    ).stdout
    return printed, Path("log").read_text().splitlines()[-1].split()[0]


@pytest.mark.parametrize(("level", "word"), [("1", "hit"), ("direct", "direct")])
def test_elsewhere_with_all_that_does_not_matter_changed(level, word):
    code, _ = compiled_in("here", level)
    commented = PROGRAM.replace("@cute.", "# A comment.\n@cute.")
    machine = {"CUDA_HOME": "/opt/cuda-13", "LLVM_CONFIG": "/usr/bin/llvm-config", "USER": "another"}
    assert compiled_in("another job", level, commented, EXAMPLE=7, **machine) == (code, word)
    assert compiled_in("here", level, NOTEBOOK) == (code, word)
    assert compiled_in("here", level, CUTE_DSL_ARCH="", OPTIONS="--gpu-arch sm_90a")[1] == word


@pytest.mark.full
def test_line_information_names_the_folder():
    options = {"OPTIONS": "--generate-line-info"}
    runs = [compiled_in(folder, "direct", **options) for folder in ("here", "here", "there")]
    assert [word for _, word in runs] == ["miss", "direct", "miss"]
    assert runs[0][0] == runs[1][0] != runs[2][0]


@pytest.mark.full
def test_direct_sees_a_nested_file_of_options():
    Path("my options").write_text("--options-file nested")
    runs = []
    for content in ("-O3", "-O3", "-O0"):
        Path("nested").write_text(content)
        runs.append(compiled_in(".", "direct", OPTIONS="""--ptxas-options '--options-file "my options"'"""))
    assert [word for _, word in runs] == ["miss", "direct", "miss"]
    assert runs[0][0] == runs[1][0] != runs[2][0]


@pytest.mark.full
def test_direct_sees_the_gpu_and_which_fixes_are_on():
    text = PROGRAM.replace("n * n + 1", "cutlass.utils.HardwareInfo().get_device_multiprocessor_count()")
    runs = []
    for multiprocessors in (132, 132, 114, 132):
        record = write_record("gpu.json", "sm_90a", multiprocessors)
        runs.append(compiled_in(".", "direct", text, CUTLASS_DSL_FIXED_GPU=record))
    assert [word for _, word in runs] == ["miss", "direct", "miss", "direct"]
    assert runs[0][0] == runs[3][0] != runs[2][0]
    one_less = "from cutlass_dsl_fixed.cache.direct import installed\n"
    one_less += "installed.fixes = lambda fixes=installed.fixes()[:-1]: fixes\n"
    assert compiled_in(".", "direct", one_less + text, CUTLASS_DSL_FIXED_GPU=record)[1] == "hit"
