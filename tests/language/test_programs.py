"""Each file in programs/ holds the members of one kind of fault, and runs in a process of its own."""

import ast
import functools
import re
from pathlib import Path

import pytest

from harness import STOCK, run_python

PROGRAMS = Path(__file__).with_name("programs")
CASES = [
    (kind, f"{group.name}.{method.name}")
    for kind in ("arguments", "extents", "python_meaning", "scalars", "source", "unsigned")
    for group in ast.parse((PROGRAMS / f"{kind}.py").read_bytes()).body
    if isinstance(group, ast.ClassDef)
    for method in group.body
    if isinstance(method, ast.FunctionDef) and method.name.startswith("test")
]


@functools.cache
def report_of(kind, *cases):
    return run_python(PROGRAMS / f"{kind}.py", *cases, check=False, CUTE_DSL_ARCH="sm_90a").stderr


@pytest.mark.parametrize(("kind", "case"), CASES)
def test_programs_mean_what_they_say(kind, case, request):
    """All the cases of a file that this run has selected share one process."""
    selected = [item.callspec.params for item in request.session.items if item.function is request.function]
    cases = [each["case"] for each in selected if each["kind"] == kind]
    report = report_of(kind, *cases)
    assert f"\nRan {len(cases)} test" in report, report
    if not report.endswith("\nOK\n"):
        failed = re.findall(r"^(?:FAIL|ERROR): (\w+) \(__main__\.(\w+)", report, re.MULTILINE)
        assert failed, report
        assert case not in [f"{group}.{method}" for method, group in failed], report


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
