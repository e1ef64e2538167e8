import gc

import pytest
from cutlass._mlir import ir

from fixes_support import compile_store
from harness import fresh


def scenario():
    alive = []
    for _ in range(2):
        compile_store()
        gc.collect()
        alive.append(ir.Context._get_live_count())
    return alive[1] - alive[0]


def test_contexts_do_not_accumulate(fault):
    fault(scenario, cured=0, symptom=1)


@pytest.mark.full
@pytest.mark.once
def test_500_dropped_compiles_grow_the_process_no_more_than_50():
    def scenario():
        import gc
        import resource

        import kernels as k

        def peak_after(compiles):
            for number in range(compiles):

                @k.cute.jit
                def store(out: k.cute.Tensor, value: k.cutlass.Constexpr):
                    out[0] = k.Float32(value)

                k.cute.compile(store, k.scale_arguments()[1], number)
            gc.collect()
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        return [*map(peak_after, (50, 50, 450))]

    _, after_50, after_500 = fresh(scenario, CUTE_DSL_ARCH="sm_90a").value
    assert after_500 - after_50 < 4096  # In KiB: the allocator's noise, and what three compiles kept.


def test_dropped_compiles_leave_nothing_and_kept_ones_still_run():
    def scenario():
        import gc
        import weakref

        from cutlass._mlir import ir

        import kernels as k

        def compile_for(number):
            @k.cute.jit
            def show():
                k.cute.printf("{}", k.cute.size(k.cute.make_layout((number, 2))))

            return k.cute.compile(show), weakref.ref(show.__wrapped__.__code__)

        kept, _ = compile_for(21)
        codes = [compile_for(number)[1] for number in range(1, 6)]
        gc.collect()
        kept()
        return ir.Context._get_live_count() <= 2, [code() for code in codes[:-1]]

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stdout.split()) == ((True, [None] * 4), ["42"])
