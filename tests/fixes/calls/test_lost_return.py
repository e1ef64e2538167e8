from cutlass import DSLRuntimeError, Int32, cute

from harness import STOCK, fresh


def scenario():
    @cute.jit
    def f(n: Int32):
        return 42

    returned = cute.compile(f, 1)(1)
    try:
        return int(returned)
    except DSLRuntimeError as error:
        return "refused" if "returns is lost" in str(error) else str(error)


def test_the_use_of_a_returned_value_is_refused(fault):
    fault(scenario, cured="refused", symptom=0)


def calls_that_outlive_their_owner():
    import copy
    import gc
    import weakref

    import numpy as np
    from cutlass import cute

    @cute.jit
    def count(out):
        out[0] += 1
        return True

    gc.disable()
    out = np.zeros(1, np.int32)
    executor, twin = cute.compile(count, out).to(None), copy.copy(cute.compile(count, out))
    arguments, _kept = twin.generate_execution_args(out)
    run, executors_twin = twin.to(None).run_compiled_program, copy.copy(twin.to(None))
    results = [executor(out), twin(out), run(arguments), executors_twin(out)]
    module = weakref.ref(executor.jit_module)
    del executor
    return out[0].item(), ["is lost" in repr(each) for each in results], module() is None


def test_executors_and_copies_work_alone_and_are_freed_when_stocks_are():
    *_, is_freed_at_once = fresh(calls_that_outlive_their_owner, CUTE_DSL_ARCH="sm_90a", **STOCK).value
    assert fresh(calls_that_outlive_their_owner, CUTE_DSL_ARCH="sm_90a").value == (4, [True] * 4, is_freed_at_once)
