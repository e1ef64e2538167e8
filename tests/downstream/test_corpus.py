"""Real programs that trace on stock trace with us, print nothing of ours, and keep stock's kernels."""

import os

import pytest
from corpus import gate
from corpus.comparing import Change, change

pytestmark = pytest.mark.full


@pytest.mark.parametrize(("library", "at_least"), [("flash", 15), ("quack", 30), ("flashinfer", 70), ("cudnn", 35)])
def test_programs_of_libraries(library, at_least, tmp_path):
    report = gate.run(f"^{library}-", tmp_path / "stock", tmp_path / "ours")
    assert report.faults == {}
    assert report.untraced == {}
    assert len(report.traced) >= at_least


@pytest.mark.skipif(
    not os.environ.get("UPSTREAM_CHECKOUT"), reason="needs UPSTREAM_CHECKOUT, the path of a checkout of NVIDIA/cutlass"
)
def test_nvidias_examples(tmp_path):
    report = gate.run("^example-", tmp_path / "stock", tmp_path / "ours")
    assert report.faults == {}
    # Some need a real GPU, another example's output or a newer release.
    assert len(report.traced) > 4 * len(report.untraced)


MODULE = """\
"builtin.module"() ({
  "gpu.module"() <{sym_name = "kernels"}> ({
    ^bb0(%arg1: i32, %arg2: i32):
      %7 = "arith.divsi"(%arg1, %arg2) : (i32, i32) -> i32
  }) : () -> ()
  "func.func"() <{sym_name = "host_1"}> ({
  ^bb0(%arg0: i64):
    %0 = "arith.trunci"(%arg0) : (i64) -> i32
    %1 = "arith.extsi"(%0) : (i32) -> i64
    "test.launch"(%0, %1) : (i32, i64) -> ()
  }) : () -> ()
}) : () -> ()
"""
GUARD = """\
    %2 = "arith.trunci"(%arg0) : (i64) -> i32
    "cuda.return_if_error"(%2) : (i32) -> ()
"""

LOAD = '"cute.memref.load"(%arg1, %arg2) : (!memref, i32) -> i32'
UNDER_IF = f"""\
      %7 = "scf.if"(%arg2) ({{
        %8 = {LOAD}
        "scf.yield"(%8) : (i32) -> ()
      }}, {{
        %9 = "arith.constant"() <{{value = 0 : i32}}> : () -> i32
        "scf.yield"(%9) : (i32) -> ()
      }}) : (i1) -> i32"""
TWO_SIDES = """\
      %7:2 = "scf.if"(%arg2) ({
        "scf.yield"(%arg1, %arg1) : (i32, i32) -> ()
      }, {
        "scf.yield"(%arg1, %arg2) : (i32, i32) -> ()
      }) : (i1) -> (i32, i32)
      "test.store"(%7#0, %7#1) : (i32, i32) -> ()"""


@pytest.mark.parametrize(
    ("stock", "ours", "expected"),
    [
        (f"      %7 = {LOAD}", UNDER_IF, Change.SHORT_CIRCUIT),
        (f"      %7 = {LOAD}", UNDER_IF.replace("(%arg1, ", "(%arg2, "), Change.SHORT_CIRCUIT | Change.OTHER),
        (TWO_SIDES, TWO_SIDES.replace("%7#0", "%arg1"), Change.UNTOUCHED),
        (TWO_SIDES, TWO_SIDES.replace("%7#1", "%arg1"), Change.OTHER),
    ],
)
def test_the_comparison_tells_changes_of_kernels_apart(stock, ours, expected):
    division = '      %7 = "arith.divsi"(%arg1, %arg2) : (i32, i32) -> i32'
    assert change(MODULE.replace(division, stock), MODULE.replace(division, ours))[0] == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("host_1", "host", Change.NONE),
        ("%7", "%8", Change.NONE),
        ("    %0 =", f"{GUARD}    %0 =", Change.GUARD),
        ("(%0, %1)", "(%0, %arg0)", Change.UNCUT),
        ("divsi", "divui", Change.OTHER),
        ("(%arg1, %arg2)", "(%arg2, %arg1)", Change.OTHER),
        ("      %7 =", f"{GUARD}      %7 =", Change.OTHER),
        ("    %0 =", '    "test.store"(%arg0) : (i64) -> ()\n    %0 =', Change.OTHER),
        ('    "test.launch"(%0, %1) : (i32, i64) -> ()\n', GUARD, Change.OTHER),
    ],
)
def test_the_comparison_tells_changes_apart(old, new, expected):
    assert change(MODULE, MODULE.replace(old, new))[0] == expected
