import unittest

import numpy as np
from cutlass import Float32, Int8, Int32, Int64, Uint32, Uint64, cute
from cutlass.base_dsl.common import DSLCudaRuntimeError
from cutlass.cute.runtime import from_dlpack, make_fake_tensor
from hosting import ONE_THREAD, TVM_FFI, long_vector, of_length, out, written

LONG = 5_000_000_000
REFUSAL = r"(?s)32\s+bits.*Int64\(t.shape\[0\]\)"


def compiled(function, count=1, *more, dtype=Int64):
    """function(o, t, ...) as a function of t's length that returns what it wrote."""
    made = cute.compile(function, out(count, dtype), long_vector(), *more, options=TVM_FFI)
    return lambda length, *given: written(
        made, of_length(length), *given, count=count, dtype=dtype.numpy_dtype, wrap=lambda array: array
    )


class Host(unittest.TestCase):
    def assert_refused(self, function, *arguments):
        self.assertRaisesRegex(DSLCudaRuntimeError, REFUSAL, function, *arguments)

    def test_a_widened_extent_is_exact_and_its_type_is_stocks(self):
        seen = []

        @cute.jit
        def f(o, t):
            n = t.shape[0]
            nested = cute.make_layout((2, (Int64(n), 3)), stride=(Int64(n), (1, 0)))
            found = [
                t.layout.shape[0],
                cute.shape(t)[0],
                cute.flatten(t.shape)[0],
                nested.shape[1][0],
                cute.shape(t, mode=0),
            ]
            seen.extend(map(type, found))
            for i, each in enumerate([*found, n.to(Int64), Uint64(n), n * Int64(1)]):
                o[i] = Int64(each)
            o[8] = n

        self.assertEqual(compiled(f, 9)(LONG), [LONG] * 9)
        self.assertEqual(set(seen), {Int32})

    def test_each_use_as_32_bits_is_right_or_refused(self):
        @cute.jit
        def loop(o, t):
            for _ in range(t.shape[0]):
                o[0] += 1

        @cute.jit
        def branch(o, t):
            last = Int32(0)
            if o[0] == 0:
                last = t.shape[0]
            o[0] = last

        uses = [
            lambda t: t.shape[0] // 1,
            lambda t: Int64(Float32(t.shape[0])),
            lambda t: cute.ceil_div(t.shape[0], 1),
            lambda t: cute.size(cute.make_layout(t.shape[0])),
            lambda t: cute.make_identity_tensor(t.shape).shape[0],
            lambda t: cute.crd2idx((0, 1), cute.make_layout((t.shape[0], 2))),
            lambda t: cute.crd2idx(1, cute.make_layout(2, stride=t.shape[0])),
        ]
        for function in [loop, branch, *map(_writing, uses)]:
            run = compiled(function)
            self.assertEqual(run(6), [6])
            self.assert_refused(run, 2**31)
            self.assert_refused(run, 2**32 + 6)

    def test_an_extent_that_is_unused_or_only_tiled_may_be_any_size(self):
        @cute.jit
        def f(o, t):
            t.shape[0] // 4
            again = cute.make_tensor(t.iterator, cute.make_layout(t.shape[0], stride=0))
            coordinates = cute.local_tile(cute.make_identity_tensor(t.shape), (4,), (Int32(o[0]) + 2,))
            o[0] = coordinates[1][0] + cute.size(coordinates) + cute.local_tile(again, (4,), (1,))[0]

        self.assertEqual(compiled(f)(LONG), [13])

    def test_under_uint32_an_extent_fits_up_to_its_largest_number(self):
        @cute.jit
        def f(o, t):
            o[0] = Int64(Uint32(t.shape[0]) // 2)
            for _ in range(Uint32(2**31 - 1), Uint32(t.shape[0]), 2**30):
                o[1] += 1

        run = compiled(f, 2)
        self.assertEqual(run(2**32 - 1), [2**31 - 1, 2])
        self.assert_refused(run, 2**32)

    def test_a_use_in_a_branch_that_is_not_taken_refuses_nothing(self):
        @cute.jit
        def by_argument(o, t, wanted: Int32):
            o[0] = 1
            if wanted > 0:
                o[0] = t.shape[0] // 2

        @cute.jit
        def by_memory(o, t, wanted: Int32):
            o[0] = wanted + 1
            if o[0] > 1:
                o[0] = t.shape[0] // 2

        for function in (by_argument, by_memory):
            run = compiled(function, 1, 0)
            self.assertEqual((run(LONG, 0), run(8, 1)), ([1], [4]))
            self.assert_refused(run, LONG, 1)

    def test_a_plain_call_is_refused_before_it_writes(self):
        @cute.jit
        def f(o, n: Int64):
            o[0] = 1
            o[1] = cute.make_layout(n).shape // 2

        array = np.zeros(2, np.int64)
        for function in (f, cute.compile(f, from_dlpack(array), 0)):
            self.assert_refused(function, from_dlpack(array), LONG)
        self.assertEqual(array.tolist(), [0, 0])


def _writing(compute):
    @cute.jit
    def f(o, t):
        o[0] = Int64(compute(t))

    return f


class Kernels(unittest.TestCase):
    """The check stands in the host code."""

    def is_guarded(self, kernel):
        @cute.jit
        def host(o, t):
            kernel(o, t).launch(**ONE_THREAD)

        seen = []
        tensors = make_fake_tensor(Int64, (8,), (1,)), make_fake_tensor(Int8, (4, cute.sym_int64()), (1, 4))
        cute.compile(host, *tensors, trace_finalize_hooks=lambda dsl, module, name: seen.append(str(module)))
        kernels, _, host_code = seen[0].partition("func.func")
        self.assertNotIn("20032", kernels)
        return "20032" in host_code.partition("cuda.launch_ex")[0]

    def test_which_kernels_are_guarded(self):
        @cute.kernel
        def compares(o, t):
            if cute.arch.thread_idx()[0] < t.shape[1]:
                o[0] = 1

        @cute.kernel
        def counts_tiles(o, t):
            if o[0] > 0:
                t[0, 0] = Int8(1)
            for _ in range(cute.local_tile(t, (2, 8), (cute.arch.block_idx()[0], None)).shape[2]):
                o[0] += 1

        @cute.kernel
        def widens(o, t):
            o[0] = Int64(t.shape[1])

        @cute.kernel
        def tiles(o, t):
            block = (0, cute.arch.block_idx()[0])
            o[0] = cute.local_tile(cute.make_identity_tensor(t.shape), (2, 8), block)[1][0]
            o[1] = cute.local_tile(t, (2, 8), block)[1]

        @cute.kernel
        def loads_its_extent(o, t):
            o[1] = cute.make_layout(o[0]).shape // 2

        guarded = [self.is_guarded(each) for each in (compares, counts_tiles, widens, tiles, loads_its_extent)]
        self.assertEqual(guarded, [True, True, False, False, False])


if __name__ == "__main__":
    unittest.main()
