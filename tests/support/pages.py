"""Running the examples as their pages give them."""

import os
import re
import shutil
import sys
from pathlib import Path

from c_tools import TOOLKIT
from harness import ROOT, code_blocks, sh


def shell(commands):
    return sh("bash", "-ec", commands, PATH=f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def follow_the_export_page():
    """Save each block that names its file in its first line, and run the commands."""
    for block in code_blocks("docs/export.md", "python") + code_blocks("docs/export.md", "cpp"):
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", block):
            Path(name[1]).write_text(block)
    return shell(code_blocks("docs/export.md", "sh")[0])


def build_the_gemm_example(without=""):
    """`without` is archs to leave out, such as "sm_90a,"."""
    shutil.copytree(ROOT / "examples/cmake_gemm", "examples/cmake_gemm", ignore=shutil.ignore_patterns("out", "build"))
    commands = """
        cd examples/cmake_gemm
        package=$(cutlass-dsl-fixed config --cmake-dir)
        cmake -B build -DCutlassDslFixed_DIR="$package" -DCMAKE_CUDA_ARCHITECTURES="80;90a;100f;120"
        cmake --build build
    """
    for arch in re.findall(r"\d+[af]?", without):
        commands, count = re.subn(rf"\b{arch};|;{arch}\b", "", commands, count=1)
        assert count
    shell(f"export CUDAToolkit_ROOT={os.path.dirname(TOOLKIT.include)}\n{commands}")
    return Path("examples/cmake_gemm/build/gemm")
