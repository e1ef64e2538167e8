from pathlib import Path

import numpy as np
from cutlass import Constexpr, DSLRuntimeError, Int32, const_expr, cute, pipeline
from cutlass.cute.runtime import from_dlpack

from harness import run_python


def raise_the_flag(flags):
    flags[0] = Int32(1)


def scenario():
    @cute.jit
    def f(out, n: Int32):
        flags = [Int32(0)]
        if n > 0:
            raise_the_flag(flags)
        out[0] = flags[0]

    out = np.zeros(1, np.int32)
    try:
        f(from_dlpack(out), 0)
    except DSLRuntimeError as error:
        return "refused" if "flags[0]" in str(error) else str(error)
    return out[0].item()


def test_a_change_that_would_always_happen_is_refused(fault):
    fault(scenario, cured="refused", symptom=1)


def lost_in_a_copy():
    @cute.jit
    def add_up(sums, n):
        for i in range(n):
            sums[0] += i

    @cute.jit
    def f(out, n: Int32):
        sums = [Int32(0)]
        add_up(sums, n)
        out[0] = sums[0]

    out = np.zeros(1, np.int32)
    try:
        f(from_dlpack(out), 5)
    except DSLRuntimeError as error:
        return "refused" if "sums[0]" in str(error) else str(error)
    return out[0].item()


def test_a_change_that_the_caller_would_miss_is_refused(fault):
    fault(lost_in_a_copy, cured="refused", symptom=0)


def test_a_users_module_whose_name_starts_like_the_dsls_is_watched_too():
    Path("cutlass_kernels.py").write_text(Path(__file__).read_text())
    assert run_python("-c", "import cutlass_kernels; print(cutlass_kernels.scenario())").stdout == "refused\n"


class Counter:
    """It copies itself, as libraries' own states and schedulers do."""

    def __init__(self, index, limit):
        self.index, self.limit = index, limit

    def __extract_mlir_values__(self):
        return [self.index.ir_value(), self.limit.ir_value()]

    def __new_from_mlir_values__(self, values):
        return Counter(*map(Int32, values))

    @cute.jit
    def advance(self):
        if self.index < self.limit:
            self.index += 1

    @cute.jit
    def advance_by(self, n):
        for _ in range(n):
            self.index += 1


def states_in_helpers():
    @cute.jit
    def consume(state, n):
        for _ in range(n):
            state.advance()

    @cute.jit
    def consume_and_return(state, n):
        for _ in range(n):
            state.advance()
        return state

    def new_state():
        return pipeline.make_pipeline_state(pipeline.PipelineUserType.Consumer, 4)

    @cute.jit
    def f(out, n: Int32, case: Constexpr):
        state, counter = new_state(), Counter(Int32(0), n + 4)
        if const_expr(case == "state"):
            consume(state, n)
            out[0] = state.index
        elif const_expr(case == "consumer"):
            consume(pipeline.PipelineConsumer(None, state, None), n)
            out[0] = state.index
        elif const_expr(case == "own class"):
            consume(counter, n)
            out[0] = counter.index
        elif const_expr(case == "returned"):
            out[0] = consume_and_return(state, n).index
        elif const_expr(case == "another attribute"):
            consume(counter, n)
            out[0] = counter.limit
        elif const_expr(case == "method"):
            counter.advance_by(n)
            counter.advance_by(n)
            out[0] = counter.index
        elif n > 0:
            consume(state, n)
            out[0] = 9
        else:
            consume(state, n)
            out[0] = state.index

    def outcome(case):
        out = np.zeros(1, np.int32)
        try:
            f(from_dlpack(out), 3, case)
        except DSLRuntimeError as error:
            return "refused" if "`consume` changes" in str(error) else str(error)
        return out[0].item()

    return [*map(outcome, ["state", "consumer", "own class", "returned", "another attribute", "method", "branches"])]


def test_a_state_that_a_helpers_loop_advances_is_refused_only_where_the_old_one_is_used(fault):
    fault(states_in_helpers, cured=["refused"] * 3 + [3, 7, 6, 9], symptom=[0, 0, 0, 3, 7, 6, 9])
