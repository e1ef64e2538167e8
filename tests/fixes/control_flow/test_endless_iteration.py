import signal
from collections.abc import Iterable

import cutlass
import numpy as np
from cutlass import cute
from cutlass.cute.runtime import from_dlpack

from harness import STOCK, fresh


def _give_up_after(seconds):
    def give_up(_, frame):
        if frame.f_code.co_name == "__getitem__":  # Elsewhere the exception could meet native code, and abort.
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise SystemExit("it does not end")

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.001)


def _results(function, tensor):
    @cute.jit
    def f(out, t):
        for i, each in enumerate(function(t)):
            out[i] = each

    out = np.zeros(6, np.int64)
    f(from_dlpack(out), tensor)
    return out.tolist()


def scenario():
    def of_each_kind(t):
        _give_up_after(2)
        *_, last = t
        places = cute.make_identity_tensor(t.shape)
        found = [sum(t), sum(t.load()), last, len(list(t[None, 1])), (1, 2) in places, (2, 0) in places]
        _give_up_after(0)
        return map(cutlass.Int64, found)

    return _results(of_each_kind, from_dlpack(np.arange(6).reshape(2, 3)))


def test_an_iteration_ends_after_the_last_item(fault):
    fault(scenario, cured=[15, 15, 5, 2, 1, 0], error="it does not end")


def test_one_with_no_static_end_is_refused():
    def errors():
        import numpy as np
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @cute.jit
        def over_a_tensor(t):
            list(t)

        @cute.jit
        def over_a_pointer(t):
            list(t.iterator)

        dynamic = from_dlpack(np.arange(4)).mark_layout_dynamic()
        return [k.error_of(cute.compile, each, dynamic) for each in (over_a_tensor, over_a_pointer)]

    assert ["iteration over" in each for each in fresh(errors).value] == [True, True]


def what_works_on_stock():
    def with_other_ends(t):
        first = cute.make_tensor(t.iterator, cute.make_layout(1, stride=1))
        some = sum(each for _, each in zip(range(3), t.iterator, strict=False))
        larger = cutlass.max(t.load(), t.load() * 2)
        return [first[1], first.__getitem__(1), some, larger[3], cutlass.Int64(isinstance(t, Iterable))]

    return _results(with_other_ends, from_dlpack(np.arange(1, 5)))


def test_an_index_past_the_end_and_a_bounded_iteration_still_work():
    def run(file):
        import runpy

        return runpy.run_path(file)["what_works_on_stock"]()

    assert fresh(run, __file__).value == fresh(run, __file__, **STOCK).value == [2, 2, 6, 8, 0, 0]


def test_it_ends_where_libraries_have_wrapped_indexing():
    def run(file):
        import runpy

        from cutlass.cute.tensor import TensorSSA, _Tensor
        from cutlass.cutlass_dsl import dsl_user_op

        def wrapped(inner):
            return dsl_user_op(lambda self, index, **where: inner(self, index, **where))

        names, results = runpy.run_path(file), []
        for _ in range(2):
            for kind in (_Tensor, TensorSSA):
                kind.__getitem__ = wrapped(kind.__getitem__)
            results.append((names["scenario"](), names["what_works_on_stock"]()))
        return results

    assert fresh(run, __file__).value == [([15, 15, 5, 2, 1, 0], [2, 2, 6, 8, 0, 0])] * 2
