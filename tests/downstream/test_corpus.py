"""Real programs that trace on stock trace with us, print nothing of ours, and keep stock's kernels."""

import os

import pytest
from corpus import gate
from corpus.comparing import Change, change
from corpus.fetched import NAMES, NOT_FETCHED, SOURCES

pytestmark = pytest.mark.full


@pytest.mark.parametrize(("library", "at_least"), [("flash", 15), ("quack", 30), ("flashinfer", 70), ("cudnn", 35)])
def test_programs_of_libraries(library, at_least, tmp_path):
    report = gate.run(f"^{library}-", tmp_path / "stock", tmp_path / "ours")
    assert report.faults == {}
    assert report.untraced == {}
    assert len(report.traced) >= at_least


def test_programs_of_uninstalled_libraries(tmp_path):
    """In one test, since they share their slow imports."""
    assert SOURCES.is_dir(), NOT_FETCHED
    report = gate.run(NAMES, tmp_path / "stock", tmp_path / "ours")
    assert report.faults == {}
    assert report.untraced == report.unfinished == {}
    assert len(report.traced) >= 130
    assert report.calls >= 200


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
DIVISION = '      %7 = "arith.divsi"(%arg1, %arg2) : (i32, i32) -> i32'
UNDER_SELECT = """\
      %8 = "arith.constant"() <{value = 1 : i32}> : () -> i32
      %9 = "arith.select"(%arg1, %arg2, %8) : (i1, i32, i32) -> i32
      %7 = "arith.divsi"(%arg1, %9) : (i32, i32) -> i32"""
FIRST, SECOND = f"      %7 = {LOAD}\n", f"      %8 = {LOAD}\n"
STORE = '      "test.store"({}) : (i32) -> ()\n'.format
WIDENING = '      %7 = "arith.extsi"(%arg1) : (i32) -> i64'
COORDINATE = """      %7 = "cute.make_coord"(%arg1) : (i32) -> !cute.coord<"(?,_,6)">\n"""
SLICE = """      %20 = "cute.slice"(%arg2, {}) : (!memref, !cute.coord<"{}">) -> !memref""".format
NARROW_SLICE = COORDINATE + SLICE("%7", "(?,_,6)")
WIDE_SLICE = f"""{COORDINATE}\
      %8 = "arith.index_cast"(%arg1) : (i32) -> index
      %9 = "arith.index_cast"(%8) : (index) -> i64
      %10 = "arith.constant"() <{{value = 6 : i32}}> : () -> i32
      %11 = "arith.index_cast"(%10) : (i32) -> index
      %12 = "arith.index_cast"(%11) : (index) -> i64
      %13 = "cute.assume"(%12) : (i64) -> !cute.i64<divby 6>
      %14 = "cute.make_coord"(%9, %13) : (i64, !cute.i64<divby 6>) -> !cute.coord<"(?{{i64}},_,?{{i64 div=6}})">
{SLICE("%14", "(?{i64},_,?{i64 div=6})")}"""


@pytest.mark.parametrize(
    ("stock", "ours", "expected"),
    [
        (f"      %7 = {LOAD}", UNDER_IF, Change.SHORT_CIRCUIT),
        (f"      %7 = {LOAD}", UNDER_IF.replace("(%arg1, ", "(%arg2, "), Change.SHORT_CIRCUIT | Change.OTHER),
        (DIVISION, UNDER_SELECT, Change.SHORT_CIRCUIT),
        (DIVISION, UNDER_SELECT.replace("value = 1", "value = 2"), Change.OTHER),
        (FIRST + SECOND + STORE("%8"), FIRST + STORE("%7"), Change.ONCE),
        (FIRST + STORE("%7") + SECOND + STORE("%8"), FIRST + STORE("%7") + STORE("%7"), Change.OTHER),
        (FIRST + STORE("%7") + STORE("%7"), FIRST + STORE("%7"), Change.OTHER),
        (WIDENING, WIDENING.replace("extsi", "extui"), Change.UNSIGNED),
        (NARROW_SLICE, WIDE_SLICE, Change.WIDE),
        (NARROW_SLICE, WIDE_SLICE.replace('cast"(%arg1', 'cast"(%arg2'), Change.OTHER),
        (NARROW_SLICE, WIDE_SLICE.replace("value = 6", "value = 12"), Change.OTHER),
        (NARROW_SLICE, WIDE_SLICE.replace("divby 6", "divby 12"), Change.OTHER),
        (NARROW_SLICE, WIDE_SLICE.replace("-> !memref", "-> !unaligned"), Change.WIDE | Change.OTHER),
    ],
)
def test_the_comparison_tells_changes_of_kernels_apart(stock, ours, expected):
    assert change(MODULE.replace(DIVISION, stock), MODULE.replace(DIVISION, ours))[0] == expected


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


@pytest.mark.parametrize(
    ("ours", "fault"),
    [
        ({"error": "extent 0 is too short", "launches": [3]}, "fails with us"),
        ({"refusals": ["the rank differs"]}, "refuses the arguments"),
        ({"launches": [3]}, "passes [3] arguments"),
        ({"output": "CuTe DSL: a warning"}, "prints"),
    ],
)
def test_the_gate_holds_calls_to_stocks(ours, fault):
    stock = {"modules": [MODULE], "launches": [3, 3], "refusals": [None], "output": "", "error": None}
    assert gate.fault_of(stock, stock, Change.NONE) is None
    assert gate.fault_of(stock, stock | ours, Change.NONE, may_warn=True).startswith(fault)
