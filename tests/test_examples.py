import os
import re
import sys

import pytest

from c_tools import TOOLKIT
from harness import ROOT, has_hopper_gpu, needs, sh
from pages import WITH_THE_TOOLKIT, build_the_gemm_example, commands_in, save_the_files_of, shell

GUIDE = "docs/exporting.md"
needs_a_toolkit = pytest.mark.skipif(
    not os.path.exists(f"{TOOLKIT.include}/../bin/nvcc"), reason="CMake needs a whole CUDA toolkit"
)


def test_export_for_any_gpu():
    done = sh(sys.executable, ROOT / "examples/export_for_any_gpu.py")
    assert done.stdout.count("with GPU code for") == 4
    assert "linked 4 objects" in done.stdout
    assert not has_hopper_gpu() or "ran sm_90a on the GPU: 1000 of 1000" in done.stdout
    assert done.stderr == ""


@pytest.mark.full
def test_the_guides_one_kernel():
    save_the_files_of(GUIDE)
    output = shell(commands_in(GUIDE, "main.cpp")).stdout
    if has_hopper_gpu():
        assert output == "2 4 6 8\n"
    else:  # The page's `||` would take a crash for the program's own status.
        assert output.endswith("This machine has no Hopper GPU.\n")
        assert sh("./main", check=False).returncode == 1


@pytest.mark.once
@needs("cmake")
@needs_a_toolkit
@pytest.mark.full
def test_the_guides_cmake_project():
    save_the_files_of(GUIDE)
    shell(commands_in(GUIDE, "cmake -B build"), **WITH_THE_TOOLKIT)
    if has_hopper_gpu():
        assert sh("build/server").stdout == "2 4 6 8\n"
    done = sh("build/server", check=False, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert re.match(r"demo_scale_f\d+: CUDA error (35|100), since", done.stderr)


@pytest.mark.once
@needs("cmake")
@needs_a_toolkit
@pytest.mark.full
def test_the_cmake_project_builds():
    program = build_the_gemm_example().read_bytes()
    assert [program.count(f"-arch sm_{arch} ".encode()) for arch in ("80", "90a", "100f", "120")] == [1] * 4
