"""Running the examples that need more than a guide's other blocks do, as their pages give them."""

import os
import re
import shutil
import sys
from pathlib import Path

from c_tools import TOOLKIT
from harness import ROOT, code_blocks, sh

WITH_THE_TOOLKIT = {"CUDAToolkit_ROOT": os.path.dirname(TOOLKIT.include)}


def commands_in(page, words):
    """The one shell block that has these words."""
    (commands,) = [block for block in code_blocks(page, "sh") if words in block]
    return commands


def shell(commands, *, prefix=(), python=sys.executable, **variables):
    """With that Python's environment first on the PATH. `prefix` is a command that runs the shell."""
    path = f"{Path(python).parent}:{os.environ['PATH']}:{Path(sys.executable).parent}"
    return sh(*prefix, "bash", "-ec", commands, PATH=path, **variables)


def save_the_files_of(page):
    """Each block that names its file in its first line."""
    for block in code_blocks(page, "(?:python|cpp|cmake)"):
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", block):
            Path(name[1]).write_text(block)


def build_the_gemm_example(without=""):
    """`without` is archs to leave out, such as "sm_90a,"."""
    shutil.copytree(ROOT / "examples/cmake_gemm", "examples/cmake_gemm", ignore=shutil.ignore_patterns("out", "build"))
    commands = commands_in("docs/exporting.md", "examples/cmake_gemm")
    for arch in re.findall(r"\d+[af]?", without):
        commands, count = re.subn(rf"\b{arch};|;{arch}\b", "", commands, count=1)
        assert count
    shell(commands, **WITH_THE_TOOLKIT)
    return Path("gemm-build/gemm")
