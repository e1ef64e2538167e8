import sys

from fixes_support import compile_store


def scenario():
    sys.argv[1:] = ["-d", "cuda", "-h", "node7"]
    return callable(compile_store())


def test_compile_under_other_flags(fault):
    fault(scenario, cured=True, error="usage: ", CUTE_DSL_ARCH="sm_90a")
