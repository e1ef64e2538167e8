import sys

import pytest

from fixes_support import compile_store
from harness import fresh


def scenario():
    sys.argv[1:] = ["-d", "cuda", "-h", "node7"]
    return callable(compile_store(options=""))


def test_compile_under_other_flags(fault):
    fault(scenario, cured=True, error="usage: ", CUTE_DSL_ARCH="sm_90a")


def test_the_flag_still_works_and_argv_is_never_swapped():
    def scenario():
        import sys

        from cutlass._mlir import ir

        import kernels as k

        sys.argv = argv = ["train.py", "-d", "cuda", "-diagnostic", "fail"]
        seen = set()
        sys.setprofile(lambda *_: seen.add((sys.argv is argv, len(argv))))
        with ir.Context() as context:
            k.cutlass.cutlass_dsl.CuTeDSL._get_dsl().diagnostic()
            sys.setprofile(None)
            return seen, context.emit_error_diagnostics

    assert fresh(scenario).value == ({(True, 5)}, True)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-d cuda -h node7 --help -diag fail --diagnostic fail", ""),
        ("x -diagnostic", "-diagnostic"),
        ("-diagnostic fail -d 1", "-diagnostic fail"),
        ("-diagnostic=fail", "-diagnostic fail"),
        ("-diagnostic data.csv", "-diagnostic"),
        ("-- -diagnostic", ""),
    ],
)
def test_only_the_exact_flag_is_read(given, expected, monkeypatch):
    from cutlass._fixes.process.argv import _own_arguments

    monkeypatch.setattr(sys, "argv", ["train.py", *given.split()])
    assert _own_arguments(["all", "fail"]) == expected.split()
