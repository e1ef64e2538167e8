import cutlass
import pytest
from cutlass import cute

from harness import fresh


@cute.jit
def show(n: cutlass.Int32):
    cute.printf("{}", n)


def scenario():
    """The DSL notes on its object each function that it starts to trace."""
    show(1)
    dsl = cutlass.cutlass_dsl.CuTeDSL._get_dsl()
    before = dsl.funcBody = object()
    show(2)
    return "repeated" if dsl.funcBody is before else "traced"


def test_a_second_call_is_not_traced(fault):
    fault(scenario, cured="repeated", symptom="traced", CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE="direct")


@pytest.mark.once
@pytest.mark.parametrize(
    ("disabled", "left", "second"),
    [("skip-trace", "preprocessor-cache", "hit"), ("preprocessor-cache", "skip-trace", "direct")],
)
def test_each_part_of_the_cache_works_without_the_other(disabled, left, second):
    def compile_twice():
        import cutlass_dsl_fixed
        import kernels as k

        k.cute.compile(k.host_only, 0), k.cute.compile(k.host_only, 0)
        outcomes = {name for name, each in cutlass_dsl_fixed.cache.stats().items() if each["count"]}
        return {"skip-trace", "preprocessor-cache"} & {*cutlass_dsl_fixed.active()}, outcomes

    variables = {"CUTLASS_DSL_FIXED_CACHE": "direct", "CUTLASS_DSL_FIXED_DISABLE": disabled}
    assert fresh(compile_twice, CUTE_DSL_ARCH="sm_90a", **variables).value == ({left}, {"miss", second})
