import ctypes
import dataclasses
import struct
import sys
import unittest
from typing import NamedTuple

import numpy as np
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Boolean, Float16, Float32, Float64, Int8, Int32, Int64, Uint8, Uint64, cute
from cutlass.cute.runtime import make_fake_stream
from hosting import TVM_FFI, out, written


class Named(NamedTuple):
    scale: Float32


@dataclasses.dataclass
class Options:
    scale: float
    count: Int64


@cute.jit
def store_all(o, values):
    for i, each in enumerate(values):
        o[i] = Float64(each)


class Scalars(unittest.TestCase):
    def test_every_type_takes_every_kind_of_number(self):
        examples = (0, 0.0, *(each(0) for each in (Int8, Uint8, Int64, Uint64, Float16, BFloat16, Float64)), False)
        compiled = cute.compile(store_all, out(10, Float64), examples)
        for one in (1, 1.0, True, Int8(1), Int64(1), Float32(1), Float64(1), Boolean(True), np.float32(1), np.int64(1)):
            with self.subTest(one=repr(one)):
                self.assertEqual(written(compiled, (one,) * 10, count=10, dtype=np.float64), [1] * 10)

    def test_a_stream_beside_a_scalar_keeps_its_handle(self):
        @cute.jit
        def f(scale, stream: CUstream, pair):
            pass

        compiled = cute.compile(f, 1.0, make_fake_stream(), (CUstream(0), 1.0))
        pointers, _kept = compiled.generate_execution_args(2, CUstream(2**47 + 16), (CUstream(32), 2))
        handles = [ctypes.cast(each, ctypes.POINTER(ctypes.c_uint64))[0] for each in pointers[1:3]]
        self.assertEqual(handles, [2**47 + 16, 32])

    def test_every_place_and_way_to_call(self):
        @cute.jit
        def f(o, a: float, b: Float32, nested, named: Named, options: Options, size, c=0.5, *, d: Int64 = 9):
            store_all(o, [a, b, nested[1][0], named.scale, options.scale, options.count, size, c, d])

        examples = (1.0, 1.0, (None, [1.0]), Named(Float32(1)), Options(1.0, 1), cute.sym_int64())
        compiled = cute.compile(f, out(9, Float64), *examples)
        given = (1, Int32(2), (None, [3]), Named(4), Options(5, Int8(6)), -7)
        options = {"count": 9, "dtype": np.float64}
        self.assertEqual(written(compiled, *given, **options), [1, 2, 3, 4, 5, 6, -7, 0.5, 9])
        self.assertEqual(written(compiled.to(None), *given, d=Int8(-1), c=8, **options), [1, 2, 3, 4, 5, 6, -7, 8, -1])

    def test_what_cannot_be_converted_is_refused_by_name(self):
        @cute.jit
        def f(o, count, pair):
            o[0] = count + pair[0] + pair[1]

        compiled = cute.compile(f, out(), 1, (1, 1))
        for bad in (2.5, 2**40, Int64(2**40), float("nan"), None, "1", (1, 1), np.zeros(1)):
            with self.subTest(bad=repr(bad)):
                self.assertRaisesRegex(Exception, "`count`", written, compiled, bad, (1, 1))
                self.assertRaisesRegex(Exception, r"`pair\[1\]`", written, compiled, 1, (1, bad))
        self.assertRaisesRegex(Exception, "`pair`.* of 2.* of 3", written, compiled, 1, (1, 1, 1))
        self.assertRaisesRegex(Exception, "`count`", written, f, 2**40, (1, 1))
        self.assertEqual(written(compiled, 0xFFFFFFFF, (0, 0)), [-1])

    def test_a_call_may_group_the_numbers_otherwise(self):
        @cute.jit
        def f(o, nested, single, number):
            store_all(o, [*nested[0], nested[2], single[0], number])

        compiled = cute.compile(f, out(5, Float64), ((1, 1), None, 1.0), (1,), 1)
        for nested in ((1, 2, 3), [1, (2, 3)], ((1, 2), 3), ((1, 2, 3),)):
            self.assertEqual(written(compiled, nested, 4, (5,), count=5, dtype=np.float64), [1, 2, 3, 4, 5])

    def test_tvm_ffi_converts_or_refuses(self):
        @cute.jit
        def f(o, scale: float, pair, count: Int32, other: Float32):
            store_all(o, [scale, pair[0], count, other])

        compiled = cute.compile(f, out(4, Float64), 1.0, (1.0,), 1, 1, options=TVM_FFI)
        options = {"count": 4, "dtype": np.float64, "wrap": lambda array: array}
        self.assertEqual(written(compiled, 2, (Int32(3),), True, 4, **options), [2, 3, 1, 4])
        self.assertRaisesRegex(TypeError, "count", written, compiled, 2, (3,), 2.5, 4, **options)

    def test_a_tvm_ffi_call_runs_no_code_of_ours(self):
        def runs_ours(compiled, *arguments):
            files = set()
            sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
            compiled(*arguments)
            sys.setprofile(None)
            return any("_fixes" in each or "cutlass_dsl_fixed" in each for each in files)

        @cute.jit
        def f(o, values, rounded: BFloat16):
            store_all(o, [*values, rounded])

        array = np.zeros(3)
        tvm_ffi = cute.compile(f, out(3, Float64), (1.0, 1), 1.0, options=TVM_FFI)
        self.assertFalse(runs_ours(tvm_ffi, array, (2, 3), 1.999))
        self.assertEqual(array.tolist(), [2, 3, 2])

    def test_bfloat_is_rounded_to_nearest_even(self):
        @cute.jit
        def f(o, a: BFloat16):
            o[0] = Float32(a)

        nan_with_every_bit = struct.unpack("d", struct.pack("Q", 2**63 - 1))[0]
        cases = {1.999: 2, -1.999: -2, 1 + 2**-8: 1, 1 + 3 * 2**-8: 1 + 2**-6, 1 + 2**-8 + 2**-20: 1 + 2**-7, 259: 260}
        cases |= {3.4e38: np.inf, -np.inf: -np.inf, 1e300: np.inf, nan_with_every_bit: np.nan, 0.0: 0}
        for options, more in (("", {}), (TVM_FFI, {"wrap": lambda array: array})):
            compiled = cute.compile(f, out(1, Float32), 0.0, options=options)
            got = [written(compiled, each, dtype=np.float32, **more)[0] for each in cases]
            np.testing.assert_array_equal(got, list(cases.values()))


if __name__ == "__main__":
    unittest.main()
