"""Each file in programs/ holds the members of one kind of fault, and runs in a process of its own."""

import re
from pathlib import Path

import pytest

from harness import STOCK, run_python

PROGRAMS = Path(__file__).with_name("programs")


@pytest.mark.parametrize("kind", ["extents", "python_meaning", "scalars", "source", "unsigned"])
def test_programs_mean_what_they_say(kind):
    assert run_python(PROGRAMS / f"{kind}.py", CUTE_DSL_ARCH="sm_90a").stderr.endswith("\nOK\n")


@pytest.mark.parametrize("seeds", [(0, 7), pytest.param((8, 23), marks=pytest.mark.full)], ids=str)
def test_drawn_programs_agree_with_stock_and_numpy(seeds):
    summary = run_python(PROGRAMS / "differential.py", *seeds, CUTE_DSL_ARCH="sm_90a").stdout
    differing, drawn, compiled_by_stock = map(int, re.findall(r"\d+", summary))
    assert differing == 0
    assert compiled_by_stock > drawn / 2


def test_the_kernels_for_a_gpu_compile():
    assert run_python(PROGRAMS / "on_gpu.py", "--compile-only", CUTE_DSL_ARCH="sm_90a").stderr.endswith("\nOK\n")


@pytest.mark.gpu
def test_kernels_give_the_right_numbers_where_stock_does_not():
    assert run_python(PROGRAMS / "on_gpu.py").stderr.endswith("\nOK\n")
    assert "FAILED" in run_python(PROGRAMS / "on_gpu.py", check=False, **STOCK).stderr
