"""The preprocessor's stored output is what it would make anew."""

import textwrap
from pathlib import Path

import pytest

from harness import RELEASE, STOCK, run_python

PROGRAM = """\
import os
import cutlass
from cutlass import cute
from cutlass.base_dsl.ast_preprocessor import DSLPreprocessor
from cutlass_dsl_fixed.cache.preprocessor.preprocessed import Preprocessing

loads, load = [], Preprocessing.load
Preprocessing.load = lambda *args: loads.append(load(*args)) or loads[-1]
{}
cute.compile(f, 3)(3)
print(loads)
"""
BRANCHES = """
def make(default, factor):
    @cute.jit
    def f(n: cutlass.Int32, step: cutlass.Constexpr = default):
        total = 0
        for i in range(n):
            if i > 0 and n // i > 0:
                total += step * factor
        cute.printf("{}", total)
    return f
f = make(5, int(os.environ.get("FACTOR", 1)))
"""


def write(text):
    Path("program.py").write_text(PROGRAM.format(textwrap.dedent(text)))


def run(**variables):
    """What the program prints: its number, and whether its function was loaded."""
    return sorted(run_python("program.py", CUTE_DSL_ARCH="sm_90a", **variables).stdout.split())


def test_it_is_loaded_with_live_defaults_and_closures_until_the_source_changes():
    write(BRANCHES)
    assert (run(), run(FACTOR=2)) == (["10", "[False]"], ["20", "[True]"])
    write(BRANCHES.replace("+=", "-="))
    assert run() == ["-10", "[False]"]


@pytest.mark.once
def test_the_fixes_in_effect_are_in_its_key():
    write(BRANCHES)
    run()
    assert run(CUTLASS_DSL_FIXED_DISABLE="loop-bounds") == ["10", "[False]"]


def test_a_global_that_becomes_a_dialect_is_seen():
    write("""
        from cutlass._mlir.dialects import arith
        if not os.environ.get("DIALECT"):
            class arith:
                addi = lambda a, b: a - b

        @cute.jit
        def f(n: cutlass.Int32):
            cute.printf("{}", cutlass.Int32(arith.addi(n, n)))
    """)
    assert (run(), run(DIALECT=1), run(DIALECT=1)) == (["0", "[False]"], ["6", "[False]"], ["6", "[True]"])


def test_another_librarys_patch_always_runs():
    write("""
        import ast
        if added := int(os.environ.get("ADDED", 0)):
            DSLPreprocessor.visit_Constant = lambda self, node: ast.Constant(7 + added) if node.value == 7 else node

        @cute.jit
        def f(n: cutlass.Int32):
            cute.printf("{}", n + 7)
    """)
    assert [run(ADDED=added)[0] for added in (0, 1, 2, 0)] == ["10", "11", "12", "10"]


def test_output_that_came_with_a_warning_is_not_stored():
    write("""
        @cute.jit
        def f(n: cutlass.Int32):
            unused = lambda: (1, 2)(3)
    """)
    cold, warm = (run_python("program.py", CUTE_DSL_ARCH="sm_90a") for _ in range(2))
    assert (warm.stdout, warm.stderr, warm.stderr.count("SyntaxWarning")) == ("[False]\n", cold.stderr, 2)


@pytest.mark.skipif(RELEASE < "4.9.0", reason="earlier releases refuse the loop at once")
def test_a_deferred_error_is_stored_with_the_output(monkeypatch):
    monkeypatch.delenv("NO_COLOR")
    write("""
        def make(steps):
            @cute.jit
            def f(n: cutlass.Int32):
                for i in steps:
                    cute.printf("{}", i)
                    break
            return f
        f = make(range(2) if "DYNAMIC" in os.environ else (1, 2))
    """)
    assert (run(), run()) == (["1", "[False]"], ["1", "[True]"])
    ours, stock = (
        run_python("program.py", check=False, DYNAMIC=1, CUTE_DSL_ARCH="sm_90a", **each) for each in ({}, STOCK)
    )
    message = stock.stderr[stock.stderr.rindex("error[") :]
    assert ours.stderr[ours.stderr.rindex("error[") :] == message
    assert "\x1b" not in run_python("program.py", check=False, DYNAMIC=1, CUTE_DSL_ARCH="sm_90a", NO_COLOR=1).stderr
