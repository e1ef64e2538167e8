import dataclasses
import itertools
import re
import unittest
import warnings

import cutlass
import numpy as np
from cutlass import Float32, Int8, Int32, Int64, Uint8, Uint16, Uint32, Uint64, cute
from cutlass.cute.runtime import from_dlpack, make_fake_compact_tensor, make_ptr
from cutlass.cutlass_dsl import for_generate, yield_out
from hosting import ONE_THREAD, out, written

from cutlass_dsl_fixed.util import messages

BIG = 4_000_000_000


def views_of(t):
    """Of an 8 by 8 tensor."""
    copy = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), t.element_type)
    thread = cute.make_tiled_copy_tv(copy, cute.make_layout((2, 2)), cute.make_layout((1, 1))).get_slice(0)
    mma = cute.make_tiled_mma(cute.nvgpu.MmaUniversalOp(Float32)).get_slice(0)
    divisions = ("logical_divide", "zipped_divide", "tiled_divide", "flat_divide", "composition")
    return {
        **{name: getattr(cute, name)(t, (2, 2)) for name in divisions},
        **{name: getattr(cute, name)(t) for name in ("flatten", "coalesce", "filter_zeros")},
        **{name: getattr(mma, name)(t) for name in ("partition_A", "partition_B", "partition_C")},
        **{name: getattr(thread, name)(t) for name in ("partition_S", "partition_D")},
        "slice": t[None, 1],
        "local_tile": cute.local_tile(t, (2, 2), (0, 0)),
        "local_partition": cute.local_partition(t, cute.make_layout((2, 2)), Int32(0)),
        "group_modes": cute.group_modes(t, 0, 2),
        "domain_offset": cute.domain_offset((1, 1), t),
        "view of a view": cute.zipped_divide(cute.domain_offset((1, 1), t), (2, 2))[None, 0],
        "make_tensor": cute.make_tensor(t.iterator + 1, 4),
        "aligned": cute.make_tensor(t.iterator.align(64), 4),
        "recast to the same": cute.make_tensor(cute.recast_ptr(t.iterator), 4),
    }


class Tensors(unittest.TestCase):
    def test_every_view_reads_by_true_value_and_keeps_stocks_type(self):
        seen = {}

        @cute.jit
        def f(o, t):
            for i, (name, view) in enumerate(views_of(t).items()):
                seen[name] = view.element_type
                o[i] = Int64(view[0])

        data = np.full((16, 8), 200, np.uint8)[:8]
        got = written(f, from_dlpack(data), count=32)
        self.assertEqual(dict(zip(seen, got, strict=False)), dict.fromkeys(seen, 200))
        self.assertEqual((seen["slice"], seen["domain_offset"]), (Uint8, Int8))

    def test_fragments(self):
        @cute.jit
        def f(o, t):
            view = cute.domain_offset(0, t)
            fragments = [cute.make_fragment_like(view), cute.make_rmem_tensor(2, view.element_type)]
            for i, fragment in enumerate(fragments):
                cute.autovec_copy(view, fragment)
                o[i] = Int32(fragment[1])
            centred = cute.make_fragment_like(view)
            centred[0] = view[0] - Int8(8)
            o[2] = Int32(centred[0])

        @cute.jit
        def signed(o, t):
            for i, source in enumerate([t, cute.domain_offset(0, t)]):
                fragment = cute.make_rmem_tensor(2, Int8)
                fragment.store(source.load().to(Int8))
                o[i] = Int32(fragment[1])
                cute.autovec_copy(source, other := cute.make_fragment_like(source, Int8))
                o[2 + i] = Int32(other[1])

        data = from_dlpack(np.uint8([1, 200]))
        self.assertEqual((written(f, data, count=3), written(signed, data, count=4)), ([200, 200, -7], [-56] * 4))

    def test_a_stated_signed_type_is_heeded(self):
        @cute.jit
        def halved(byte: Int8):
            return byte >> 1

        @cute.jit
        def f(o, t):
            view = cute.domain_offset(0, t)
            asked = view.element_type
            stated = Int8
            fragments = [
                cute.make_rmem_tensor(2, asked),
                cute.make_rmem_tensor(2, stated),
                cute.make_rmem_tensor(2, dtype=cutlass.Int8),
                cute.make_fragment_like(view, Int8),
            ]
            for i, fragment in enumerate(fragments):
                cute.autovec_copy(view, fragment)
                o[i] = Int32(fragment[1])
            others = [halved(view[1]), halved(byte=view[1]), view.load().bitcast(Int8)[1]]
            for i, each in enumerate([*others, view[1] - (view[1] + view[0])]):
                o[4 + i] = Int32(each)

        self.assertEqual(
            written(f, from_dlpack(np.uint8([100, 200])), count=8), [200, -56, -56, -56, -28, -28, -56, -100]
        )

    def test_an_element_as_an_index(self):
        @cute.jit
        def f(o, t, table):
            o[0] = table[cute.domain_offset(0, t)[0] + 0]

        self.assertEqual(written(f, from_dlpack(np.uint8([200])), from_dlpack(np.arange(256))), [200])

    def test_in_a_kernel(self):
        @cute.struct
        class Shared:
            data: cute.struct.MemRange[Uint8, 16]

        @cute.kernel
        def kernel(o, view, element, signed: Int8):
            shared = cutlass.utils.SmemAllocator().allocate(Shared).data.get_tensor(4)
            o[0], o[1], o[2], o[3] = view[0], element, cute.domain_offset(1, shared)[0], signed

        @cute.jit
        def host(o, t):
            view = cute.domain_offset(1, t)
            kernel(o, view, view[0], view[1]).launch(**ONE_THREAD)

        seen = []
        tensors = make_fake_compact_tensor(Int32, (4,)), make_fake_compact_tensor(Uint8, (4,))
        cute.compile(host, *tensors, trace_finalize_hooks=lambda dsl, module, name: seen.append(str(module)))
        self.assertEqual(re.findall(r"arith.ext(.)i \S+ : i8", seen[0]), ["u", "u", "u", "s"])

    def test_values_through_pointers_casts_and_branches(self):
        @cute.jit
        def f(o, t, p, signed, n: Int32):
            moving = t.iterator
            for _ in range(n):
                moving = moving + 1
            chosen = t
            if n > 0:
                chosen = cute.make_tensor(t.iterator, t.layout)
            o[0] = Int64(cute.make_tensor(moving, 1)[0])
            o[1] = Int64(cute.domain_offset(1, chosen)[0])
            o[2] = Int64(cute.make_tensor(p + 1, 1)[0])
            o[3] = Int64(cute.domain_offset(1, cute.recast_tensor(t, Int8))[0])
            o[4] = Int64(cute.domain_offset(1, cute.recast_tensor(signed, Uint8))[0])
            o[5] = Int64(cute.make_tensor(cute.make_ptr(Uint8, t.iterator.toint()), 2)[1])
            o[6] = Int64(cute.domain_offset(0, t).load().reduce(cute.ReductionOp.ADD, 0, 0))
            o[7] = Int64(cute.domain_offset(0, t).load().to(Int32)[1])

        data = np.array([1, 200], np.uint8)
        arguments = from_dlpack(data), make_ptr(Uint8, data.ctypes.data), from_dlpack(data.view(np.int8)), 1
        self.assertEqual(written(f, *arguments, count=8), [200, 200, 200, -56, 200, 200, 201, 200])

    def test_reduce(self):
        @cute.jit
        def f(o, tensors):
            for i, t in enumerate(tensors):
                values = cute.domain_offset((0, 0), t).load()
                for j, (op, start) in enumerate([(cute.ReductionOp.MAX, 0), (cute.ReductionOp.MIN, 100)]):
                    o[6 * i + 3 * j] = Int64(values.reduce(op, start, 0))
                    rows = values.reduce(op, start, (None, 1))
                    o[6 * i + 3 * j + 1], o[6 * i + 3 * j + 2] = Int64(rows[0]), Int64(rows[1])

        kinds = (np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64)
        arrays = [np.array([[-3, 5], [2, -8]]).astype(each) for each in kinds]
        wanted = np.concatenate(
            [np.append(op(each), op(each, 1)).astype(np.int64) for each in arrays for op in (np.max, np.min)]
        )
        self.assertEqual(written(f, [*map(from_dlpack, arrays)], count=36), wanted.tolist())


def of_a_word(*formulas):
    """Each formula of an element that stock takes for signed, and of an Int32."""

    @cute.jit
    def f(o, t, n: Int32):
        for i, formula in enumerate(formulas):
            o[i] = Int64(formula(cute.domain_offset(0, t)[0], n))

    messages._warned.clear()  # The warning comes once in a process.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compiled = cute.compile(f, out(len(formulas)), from_dlpack(np.uint32([0])), 0)
    ours = [str(each.message) for each in caught if "CuTe DSL:" in str(each.message)]
    return lambda word, n=0: written(compiled, from_dlpack(np.uint32([word])), n, count=len(formulas)), ours


class Operators(unittest.TestCase):
    def test_beside_a_signed_number(self):
        formulas = [
            *(lambda w, n: w > n, lambda w, n: n >= w, lambda w, n: w // n, lambda w, n: n // w),
            *(lambda w, n: w >> 3, lambda w, n: w + n, lambda w, n: w - 8, lambda w, n: abs(w)),
            *(lambda w, n: (w - 8) // 3, lambda w, n: w % 7, lambda w, n: Int64(w) - Int64(w - 5)),
        ]
        run, _ = of_a_word(*formulas, lambda w, n: cutlass.max(w, n), lambda w, n: cutlass.min(n, w))
        for word, n in itertools.product((3, BIG), (1, 7, -7)):
            self.assertEqual(run(word, n), [*(each(word, n) for each in formulas[:-1]), 5, max(word, n), min(word, n)])

    def test_what_is_right_through_the_misreading_stays_and_is_not_warned_of(self):
        run, warned = of_a_word(
            lambda w, n: (w & 15) - 8,
            lambda w, n: (w << 28) >> 28,
            lambda w, n: (w >> 28) & 15,
            lambda w, n: Int32(w) >> 31,
            lambda w, n: w.to(Int32) < 0,
            lambda w, n: w == -1,
            lambda w, n: Uint32(w) >> 31,
            lambda w, n: Uint64(7) << 32 | Uint64(w),
            lambda w, n: Uint64(1) + n,
            lambda w, n: -w + (w - 8),
            lambda w, n: ~w + w,
        )
        self.assertEqual((run(2**32 - 1, -1), warned), ([7, -1, 15, -1, 1, 1, 1, 2**35 - 1, 2**32, -8, -1], []))

    def test_one_warning_names_the_line_and_both_casts(self):
        def halves(w, n):
            return Int32(w >> 1) + Int32(w // 2)

        _, (warning,) = of_a_word(halves, halves)
        self.assertRegex(warning, rf"unsigned.py:{halves.__code__.co_firstlineno + 1}: .*Uint32\(x\).* Int32\(x\)")

    def test_branches_and_loops_keep_a_large_number_apart_from_a_negative_one(self):
        @cute.jit
        def f(o, t, c: Int32):
            view = cute.domain_offset(0, t)
            taken, skipped, best, total = Int32(-1), Int32(-1), Int32(-1), Int32(0)
            if c > 0:
                taken = view[0]
            else:
                skipped = view[0]
            for i in range(c + 1):
                best = max(best, view[i])
            while total < view[0]:
                total += view[1] * 200_000_000
            chosen = cute.where(view.load() > 5, view.load(), cute.full_like(view.load(), -2))
            for i, each in enumerate([taken, skipped, best, total, view[0] if c > 0 else -1, chosen[0], chosen[1]]):
                o[i] = Int64(each)

        self.assertEqual(written(f, from_dlpack(np.uint32([BIG, 5])), 1, count=7), [BIG, -1, BIG, BIG, BIG, BIG, -2])

    def test_the_dsls_classes_are_as_before_after_a_trace_that_fails(self):
        @cute.jit
        def f(n: Uint32):
            raise KeyError

        before = dict(vars(cutlass.Numeric))
        self.assertRaises(KeyError, cute.compile, f, 1)
        self.assertEqual(dict(vars(cutlass.Numeric)), before)


class Parameters(unittest.TestCase):
    def test_an_annotation_needs_no_warning(self):
        @cute.jit
        def halved(word: Uint32):
            return (word | 1) >> 1

        @cute.jit
        def f(o, t, n: Uint32):
            o[0], o[1], o[2] = Int64(n), Int64((n + 2) >> 1), Int64(halved(cute.domain_offset(0, t)[0]))

        messages._warned.clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.assertEqual(written(f, from_dlpack(np.uint32([BIG])), BIG, count=3), [BIG, BIG // 2 + 1, BIG // 2])
        self.assertEqual([each for each in caught if "CuTe DSL:" in str(each.message)], [])

    def test_every_width_and_place(self):
        @dataclasses.dataclass
        class Holder:
            n: Uint32

        @cute.jit
        def f(o, a: Uint8, b: Uint16, c: Uint64, d: Uint32, pair: tuple[Uint32, Int32], held: Holder, *, e: Uint32):
            for i, each in enumerate([a, b, c >> 1, d, pair[0], pair[1], held.n, e]):
                o[i] = Int64(each)

        given = (200, 60000, 2**63 + 2, Int32(-1), (BIG, -1))
        wanted = [200, 60000, 2**62 + 1, 2**32 - 1, BIG, -1, BIG, BIG]
        self.assertEqual(written(f, *given, Holder(BIG), e=BIG, count=8), wanted)
        compiled = cute.compile(f, out(8), 0, 0, 0, 0, (0, 0), Holder(0), e=0)
        self.assertEqual(written(compiled, *given, Holder(BIG), e=BIG, count=8), wanted)


@cute.jit
def visit(o, place, i):
    o[2 * place] += 1
    o[2 * place + 1] += Int64(i >> 1)


@cute.jit
def every_loop(o, bounds, step):
    first, last = (cute.domain_offset(i, bounds)[0] for i in (0, 1))
    for i in range(first, last):
        visit(o, 0, i)
    for i in cutlass.range(first, last, 3, unroll=2):
        visit(o, 1, i)
    for i in range(last, first, -1):
        visit(o, 2, i)
    for i in range(first, last, step):
        visit(o, 3, i)
    for i in range(last, first, -step):
        visit(o, 4, i)


def generated_loop(o, first, last):
    for i in for_generate(first, last):
        visit(o, 0, i)
        yield_out()


def totals(*ranges):
    return [each for numbers in ranges for each in (len(numbers), sum(i >> 1 for i in numbers) % 2**64)]


class Loops(unittest.TestCase):
    def test_every_kind_of_loop(self):
        cases = {
            np.uint32: [(3, 9), (2**31 - 2, 2**31 + 5), (2**32 - 9, 2**32 - 1), (BIG, 3)],
            np.uint8: [(120, 250), (128, 132)],
            np.int8: [(60, 70)],
        }
        for dtype, bounds in cases.items():
            compiled = cute.compile(every_loop, out(10), from_dlpack(np.zeros(2, dtype)), 0)
            for a, b in bounds:
                wanted = totals(range(a, b), range(a, b, 3), range(b, a, -1), range(a, b, 2), range(b, a, -2))
                got = written(compiled, from_dlpack(np.array([a, b], dtype)), 2, count=10)
                self.assertEqual([each % 2**64 for each in got], wanted, (a, b))

    def test_bounds_of_two_types(self):
        @cute.jit
        def f(o, first: Int32, last: Uint32, low: Uint8, high: Uint8, wide: Uint64):
            for i in range(wide - 4, wide + 4, 3):
                visit(o, 2, i)
            for i in range(first, last, 2**30):
                visit(o, 0, i)
            for i in range(low, high):
                visit(o, 1, i)

        got = written(f, -3, Uint32(2**31 + 5), Uint8(120), 250, 2**63 - 2, count=6)
        wanted = totals(range(-3, 2**31 + 5, 2**30), range(120, 250), range(2**63 - 6, 2**63 + 2, 3))
        self.assertEqual([each % 2**64 for each in got], wanted)

    def test_constant_bounds_while_and_for_generate(self):
        @cute.jit
        def f(o, first: Uint32, last: Uint32, n: Uint32):
            generated_loop(o, first, last)
            for i in range(n, -1, -1):
                visit(o, 1, i)
            for i in range(Uint32(2**31 - 1), Uint32(2**31 + 1)):
                visit(o, 2, i)
            j = first
            while j < last:
                visit(o, 3, j)
                j += 1

        crossing = range(2**31 - 2, 2**31 + 2)
        wanted = totals(crossing, range(1, -1, -1), range(2**31 - 1, 2**31 + 1), crossing)
        self.assertEqual(written(f, crossing.start, crossing.stop, 1, count=8), wanted)

    def test_a_range_up_to_an_unsigned_difference_is_empty_below_zero(self):
        @cute.jit
        def f(o, n: Uint32):
            for _ in range(n - 1):
                o[0] += 1
            for _ in range(Uint32(Int32(n)) - 1, -1, -1):
                o[0] += 1

        self.assertEqual((written(f, Uint32(0)), written(f, 0), written(f, 3)), ([0], [0], [5]))


if __name__ == "__main__":
    unittest.main(warnings="ignore")
