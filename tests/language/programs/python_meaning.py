"""Ordinary Python that means something else on stock."""

import functools
import types
import unittest
import warnings

import cutlass
import numpy as np
from cutlass import Boolean, Float32, Int32, Int64, Uint32, cute
from cutlass.cute.runtime import from_dlpack, make_fake_tensor
from hosting import ONE_THREAD, TVM_FFI, out, written

FAR = 2**30  # An index that no process has memory at.


def traced(function, *arguments):
    seen = []
    cute.compile(function, *arguments, trace_finalize_hooks=lambda dsl, module, name: seen.append(str(module)))
    return seen[0]


class RightSides(unittest.TestCase):
    def test_what_can_fault_runs_only_where_python_would_run_it(self):
        def counted(o):
            o[7] += 1
            return Boolean(True)

        @cute.jit
        def f(o, t, i: Int32, n: Int32, x: Float32):
            o[0] = Int64(i < 2 and t[i] > 0)
            o[1] = Int64(i >= 2 or t[i] > 0)
            o[2] = Int64(n and 7 // n)
            o[3] = Int64(n != 0 and i < 2 and t[i] % n == 1)
            o[4] = Int64(i < 2 and (n == 0 or t[i] // n > 0))
            o[5] = Int64(x and t[i] * 1.0)
            o[6] = Int64(n == 0 or cute.ceil_div(i, n) > 0)
            _ = i < 2 and counted(o)
            j = Int32(0)
            while j < n and t[j * i] > 0:
                j += 1
            o[8] = j

        t = from_dlpack(np.int32([3, 5]))
        compiled = cute.compile(f, out(9), t, 0, 0, 0.0)
        self.assertEqual(written(compiled, t, FAR, 0, 0.0, count=9), [0, 1, 0, 0, 0, 0, 1, 0, 0])
        self.assertEqual(written(compiled, t, 1, 2, 1.0, count=9), [1, 1, 3, 1, 1, 5, 1, 1, 2])

    def test_what_follows_a_skipped_access_does_no_harm(self):
        @cute.jit
        def first_nonzero(t):
            j = Int32(0)
            while t[j] == 0:
                j += 1
            return j

        @cute.jit
        def sum_in_steps_of(step):
            total = Int32(0)
            for j in range(0, 9, step):
                total += j
            return total

        @cute.jit
        def f(o, t, n: Int32):
            o[0] = Int64(n or (t[1] if t.load()[1] == t[1] else t[0]))
            o[1] = Int64(n or first_nonzero(t))
            o[2] = Int64(n or sum_in_steps_of(t[1]))

        t = from_dlpack(np.int32([0, 4]))
        compiled = cute.compile(f, out(3), t, 0)
        self.assertEqual([written(compiled, t, n, count=3) for n in (0, 7)], [[4, 1, 12], [7, 7, 7]])

    def test_a_load_that_is_kept_for_later_always_runs(self):
        @cute.jit
        def f(o, t, n: Int32):
            first, second = functools.cache(lambda: t[0]), functools.cache(lambda: t[1] + 1)
            o[0] = Int64(n > 0 and first() > 3)
            o[1] = Int64(n and second())
            o[2] = Int64(first() + second())

        self.assertEqual(written(f, from_dlpack(np.int32([7, 9])), 0, count=3), [0, 0, 17])

    def test_in_a_kernel_an_atomic_is_skipped_and_what_a_vote_or_a_shuffle_reads_is_not(self):
        @cute.kernel
        def kernel(t):
            i = cute.arch.thread_idx()[0]
            t[1] = Int32(i < 4 and cute.arch.vote_any_sync(t[i] > 2))
            t[0] = Int32(i < 4 and cute.arch.shuffle_sync(t[i], 0) > 0)
            t[2] = Int32(i < 4 and cute.arch.atomic_add(t.iterator, Int32(1)) > 0)
            t[3] = Int32(i < 4 and cute.arch.load(t.iterator + i, Int32) > 0)

        @cute.jit
        def host(t):
            kernel(t).launch(**ONE_THREAD)

        text = traced(host, make_fake_tensor(Int32, (4,), (1,))).partition("func.func")[0]
        self.assertEqual(text.count("scf.if"), 2)
        self.assertLess(text.index("vote"), text.index("scf.if"))


@cute.jit
def add_up(sums, n):
    for i in range(n):
        sums[0] += i


class Lists(unittest.TestCase):
    def test_the_use_of_an_item_that_a_helper_changed_in_a_copy_is_refused_by_name(self):
        @cute.jit
        def inner_list(rows, n):
            while rows[1][0] < n:
                if n > 2:
                    rows[1][0] += 1

        @cute.jit
        def after_the_loop(sums, n):
            for i in range(n):
                sums[1] += i
            sums[0] = n

        @cute.jit
        def through_another(sums, n):
            add_up(sums, n)

        class Totals:
            def __init__(self):
                self.sums = [Int32(0)]

            @cute.jit
            def add_up(self, n):
                sums = self.sums
                for i in range(n):
                    sums[0] += i

        def compile_with(helper, make, read, under_a_branch):
            @cute.jit
            def use(o, n):
                made = make(o)
                helper(made, n)
                o[0] = Int64(read(made))

            @cute.jit
            def f(o, n: Int32):
                if not under_a_branch or n > 0:
                    use(o, n)

            cute.compile(f, out(), 1)

        for helper, make, read, name in (
            (add_up, lambda o: [0], lambda a: a[0], r"sums\[0\]"),
            (add_up, lambda o: [o.load()], lambda a: a[0][0], r"sums\[0\]"),
            (add_up, lambda o: [o.iterator], lambda a: cute.make_tensor(a[0], 1)[0], r"sums\[0\]"),
            (inner_list, lambda o: ([0], [Int32(0)]), lambda a: a[1][0], r"rows\[1\]\[0\]"),
            (after_the_loop, lambda o: [Int32(0), Int32(0)], lambda a: a[0], r"sums\[0\]"),
            (Totals.add_up, lambda o: Totals(), lambda a: a.sums[0], r"self\.sums\[0\]"),
            (through_another, lambda o: [Int32(0)], lambda a: a[0], r"sums\[0\]"),
        ):
            for under_a_branch in (False, True):
                self.assertRaisesRegex(Exception, name, compile_with, helper, make, read, under_a_branch)

    def test_what_is_right_on_stock_stays_and_the_list_is_as_before(self):
        kept = [0, 4]

        @cute.jit
        def returned(sums, n):
            for i in range(n):
                sums[0] += i
            return sums

        @cute.jit
        def scratch(o, at, n):
            for i in range(n):
                at[0] = i
                o[at[0]] += 1

        @cute.jit
        def play(o, phases, n):
            for _ in range(n):
                phases[0] += 1
            o[4] = Int64(phases[0])

        @cute.jit
        def f(o, n: Int32):
            scratch(o, kept, n)
            scratch(o, kept, n)
            zeros, phases = [Int32(0)], [Int32(0)]
            o[2], o[3] = Int64(returned(zeros, n)[0] + returned(zeros, n)[0]), kept[1]
            if n == 1:
                play(o, phases, n)
            if n == 2:
                play(o, phases, n)

        self.assertEqual(written(f, 2, count=5), [2, 2, 2, 4, 2])
        self.assertEqual([(type(each), each) for each in kept], [(int, 0), (int, 4)])

    def test_a_name_that_is_bound_anew_leaves_the_old_list_and_an_unchanged_list_stays_python(self):
        sizes = [1, 2]

        @cute.jit
        def f(o, n: Int32):
            a, read = [Int32(1)], sizes
            b = a
            for _ in range(n):
                a = [a[0] + b[0]]
                read.copy()
            o[0], o[1] = a[0], b[0]

        self.assertEqual(written(f, 3, count=2), [4, 1])
        self.assertEqual(list(map(type, sizes)), [int, int])


def bump(state):
    state.count += 1


def put(items, value):
    items[0] = value


class Helpers(unittest.TestCase):
    def test_a_change_that_would_happen_always_or_once_is_refused_by_name(self):
        @cute.jit
        def always(o, n: Int32):
            flags = [Int32(0)]
            if n > 0:
                put(flags, n)
            o[0] = flags[0]

        @cute.jit
        def once(o, n: Int32):
            state = types.SimpleNamespace(count=Int32(0))
            for i in range(n):
                bump(state)
                o[i] = state.count

        @cute.jit
        def through_a_closure(o, n: Int32):
            totals = {"sum": n}

            def add(i):
                totals["sum"] = i

            for i in range(n):
                add(i)
            o[0] = totals["sum"]

        for function, name in ((always, r"flags\[0\]"), (once, r"state\.count"), (through_a_closure, "totals|add")):
            self.assertRaisesRegex(Exception, name, cute.compile, function, out(), 1)

    def test_a_use_under_the_condition_of_the_change_is_right_and_any_other_is_refused(self):
        def push(o, state):
            o[state.count] = 5
            bump(state)

        def run(first, second, steps=None):
            @cute.jit
            def both(o, state, n):
                for _ in cutlass.range_constexpr(2):
                    if first(o, n):
                        push(o, state)
                at = state.count
                if second(o, n):
                    o[at] = 6

            @cute.jit
            def f(o, n: Int32):
                state = types.SimpleNamespace(count=Int32(0))
                if cutlass.const_expr(steps is None):
                    both(o, state, n)
                else:
                    for _ in range(steps):
                        both(o, state, n)

            return [written(f, n, count=3) for n in (2, 1)]

        def is_even(o, n):
            return n % 2 == 0

        def is_unset(o, n):
            return o[0] == 0

        self.assertEqual(run(is_even, is_even), [[5, 5, 6], [0, 0, 0]])
        for wrong in ((is_even, lambda o, n: n % 2 == 1), (is_unset, is_unset), (is_even, is_even, 2)):
            self.assertRaisesRegex(Exception, r"state\.count", run, *wrong)

    def test_what_is_right_on_stock_stays(self):
        calls, kept = types.SimpleNamespace(count=0), [Int32(0)]

        @cute.jit
        def f(o, n: Int32):
            scratch, both = [Int32(0)], [Int32(0)]
            for i in range(n):
                bump(calls)
                put(scratch, i * 2)
                o[i] = scratch[0]
            if n > 0:
                put(both, Int32(7))
                put(kept, Int32(3))
            else:
                put(both, Int32(7))
            o[2] = both[0]

        self.assertEqual((written(f, 2, count=3), calls.count, kept[0].value), ([0, 2, 7], 1, 3))


class BooleanSums(unittest.TestCase):
    def test_widened_or_compared_they_have_pythons_value(self):
        formulas = [
            lambda a, b: (a > 0) - (a < 0),
            lambda a, b: (a < 0) + (b < 0) + (a < b),
            lambda a, b: ((a < 0) + (b < 0)) == 2,
            lambda a, b: ((a < 0) + (b < 0)) > (a < 0),
            lambda a, b: ((a > 0) - (a < 0)) * b,
            lambda a, b: ((a > 0) - (a < 0)) * 2.0,
        ]

        @cute.jit
        def f(o, a: Int32, b: Int32):
            for i, formula in enumerate(formulas):
                o[i] = Int64(formula(a, b))

        compiled = cute.compile(f, out(6), 0, 0)
        for a, b in ((-5, -2), (3, -1), (0, 4)):
            self.assertEqual(written(compiled, a, b, count=6), [each(a, b) for each in formulas])

    def test_as_truth_values_they_stay_stocks(self):
        @cute.jit
        def f(o, flags, t, a: Int32):
            either, hit = (a > 0) + (a > 1), a == 7
            if a > 0:
                hit = hit + (a == 3)
            flags[0] = either
            signs = ((t.load() > 0) - (t.load() < 0)).to(Int32)
            for i, each in enumerate([Boolean(either), either.to(Boolean), hit, not either, signs[0], signs[1]]):
                o[i] = Int64(each)

        flags = np.zeros(1, bool)
        self.assertEqual(
            written(f, from_dlpack(flags), from_dlpack(np.int32([-4, 4])), 3, count=6), [1, 1, 1, 0, -1, 1]
        )
        self.assertEqual(flags.view(np.uint8)[0], 1)


class Sizes(unittest.TestCase):
    def test_a_size_that_would_wrap_is_refused(self):
        def tensor(*shape):
            return from_dlpack(
                np.lib.stride_tricks.as_strided(np.zeros(1, np.int8), shape, (0, 0))
            ).mark_layout_dynamic()

        def run(size_of, *shape):
            @cute.jit
            def f(o, t):
                o[0] = Int64(size_of(t) // 1)

            return written(f, tensor(*shape))[0]

        sizes = cute.size, lambda t: cute.size(t.shape), lambda t: cute.product(t.shape), lambda t: cute.size(t.layout)
        for size_of in (*sizes, lambda t: cute.size(cute.make_layout(((t.shape[0], 65537), 2)), mode=[0])):
            self.assertEqual(run(size_of, 3, 65537), 3 * 65537)
            self.assertRaisesRegex(Exception, r"(?s)size.*32\s+bits", run, size_of, 65536, 65537)
        self.assertEqual(run(lambda t: cute.size(t, mode=[1]), 65536, 65537), 65537)
        self.assertEqual(run(lambda t: Int64(cute.size(t)), 65536, 65537), 65536 * 65537)
        self.assertEqual(run(lambda t: Uint32(cute.size(t)), 65535, 65537), 2**32 - 1)


class Returns(unittest.TestCase):
    def test_a_lost_value_raises_on_any_use_and_can_be_ignored(self):
        @cute.jit
        def f(n: Int32):
            return n + 1

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            compiled = cute.compile(f, 1)
            results = compiled(1), compiled(2), compiled.to(None)(3), f(4)
            self.assertIn(cute.compile(f, 1, options=TVM_FFI)(1), (None, 0))
        self.assertEqual([each for each in caught if "CuTe DSL:" in str(each.message)], [])
        for result in results:
            for use in (int, bool, str, lambda x: x == 0, lambda x: 1 + x, lambda x: x.value):
                self.assertRaisesRegex(cutlass.DSLRuntimeError, "`f` returns is lost", use, result)

    def test_what_the_trace_knew_still_comes_back_from_a_call(self):
        @cute.jit
        def f(n: Int32):
            return 5, n

        self.assertEqual(f(1)[0], 5)


if __name__ == "__main__":
    unittest.main(warnings="ignore")
