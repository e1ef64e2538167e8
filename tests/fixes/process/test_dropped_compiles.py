import gc

from cutlass._mlir import ir

from fixes_support import (
    compile_store,
)


def scenario():
    alive = []
    for _ in range(2):
        compile_store()
        gc.collect()
        alive.append(ir.Context._get_live_count())
    return alive[1] - alive[0]


def test_contexts_do_not_accumulate(fault):
    fault(scenario, cured=0, symptom=1)
