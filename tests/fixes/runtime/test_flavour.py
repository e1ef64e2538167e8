import os

from harness import RELEASE


def scenario():
    import cutlass

    return cutlass.CUDA_VERSION.major, "CUTE_DSL_LIBS" in os.environ


def test_the_variable_picks_the_flavour_and_children_inherit_no_path(fault):
    stock_writes_the_path = RELEASE in ("4.6.0", "4.6.1", "4.6.2", "4.7.0")
    fault(scenario, cured=(12, False), symptom=(13, stock_writes_the_path), CUTLASS_DSL_FIXED_CUDA="12", cold=True)
