import ctypes
import dataclasses
import enum
import gc
import itertools
import unittest
import weakref
from typing import NamedTuple

import cutlass
import numpy as np
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int8, Int32, Int64, cute
from cutlass.cute.runtime import from_dlpack, load_module, make_fake_stream, make_fake_tensor, make_ptr
from hosting import ONE_THREAD, out, written

_files = itertools.count()


def numbers(*shape, dtype=np.int32):
    """From a multiple of 64 bytes."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    array = memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
    array[...] = np.arange(array.size).reshape(shape)
    return array


def static(*shape, dtype=np.int32):
    return from_dlpack(numbers(*shape, dtype=dtype))


def dynamic(array, leading_dim=None, **options):
    return from_dlpack(array, **options).mark_layout_dynamic(leading_dim)


def fake(shape, stride, dtype=Int32, **options):
    return make_fake_tensor(dtype, shape, stride, memspace=cutlass.AddressSpace.generic, **options)


def strided(shape, stride):
    return np.lib.stride_tricks.as_strided(numbers(64), shape, [4 * each for each in stride])


def loaded(compiled):
    name = f"f{next(_files)}"
    with open(f"{name}.o", "wb") as file:
        file.write(compiled.dump_to_object(name))
    return load_module(f"./{name}.o")[name]


@cute.jit
def total(o, t):
    for i in range(cute.size(t)):
        o[0] += Int64(t[i])


class Case(unittest.TestCase):
    def compile(self, function, *examples, **keywords):
        self.compiled = cute.compile(function, out(), *examples, **keywords)
        self.ways = [self.compiled, self.compiled.to(None)]

    def load_it_too(self):
        self.ways.append(loaded(self.compiled))

    def gives(self, expected, *arguments, **keywords):
        for function in self.ways * 2:  # The second time, from what a call remembers.
            self.assertEqual(written(function, *arguments, **keywords), [expected])

    def refuses(self, words, *arguments, **keywords):
        for function in self.ways * 2:
            self.assertRaisesRegex(Exception, f"{words}.*_DISABLE=", written, function, *arguments, **keywords)


class Tensors(Case):
    def test_a_static_tensor(self):
        self.compile(total, static(2, 3))
        self.load_it_too()
        self.refuses(r"`t`.*Int32 tensor \(2,3\):\(3,1\).*Float32 tensor", static(2, 3, dtype=np.float32))
        self.refuses("`t`.*element type", numbers(2, 3, dtype=np.int64))
        self.refuses("`t`.*rank", static(6))
        self.refuses("`t`.*extent 0 is too short", static(1, 3))
        self.refuses("`t`.*extent 0 is too short", static(0, 3))
        self.refuses(r"`t`.*\(2,4\):\(4,1\).*stride 0", static(2, 4))
        self.refuses("`t`.*stride 0", from_dlpack(numbers(3, 2).T))
        for other in (None, 5, fake((2, 3), (3, 1)), (static(2, 3),) * 2):
            self.refuses("`t`", other)
        for same in (static(5, 3), static(2, 3, dtype=np.uint32), static(2, 1, 3), numbers(2, 3), (static(2, 3),)):
            self.gives(15, same)
        self.gives(15, t=dynamic(numbers(2, 3)))

    def test_fewer_rows_where_the_program_takes_one_by_its_index(self):
        def by_an_index(o, t, row):
            assert len(t.shape) == cute.rank(t) == 2
            o[0] = Int64(t[row, 1])

        def by_a_slice(o, t, row):
            o[0] = Int64(t[row, None][1])

        def by_an_offset(o, t, row):
            o[0] = Int64(cute.domain_offset((row, 0), t)[0, 1])

        def loaded_whole(o, t, row):
            o[0] = Int64(t[row, None].load()[1])

        def measured(o, t, row):
            o[0] = Int64(t[row, cute.size(t, mode=[1]) - 3])

        def transposed(o, t, row):
            o[0] = Int64(cute.make_tensor(t.iterator, cute.select(t.layout, [1, 0]))[None, row].load()[1])

        narrow = from_dlpack(numbers(8, 4)[:, :2])
        for function in (by_an_index, by_a_slice, by_an_offset, loaded_whole, measured, transposed):
            with self.subTest(function.__name__):
                self.compile(cute.jit(function), static(8, 4), 0)
                self.gives(5, static(2, 4), 1)
                self.refuses("`t`.*stride 0", static(2, 3), 1)
                if function.__name__.startswith("by_"):
                    self.gives(5, narrow, 1)
                else:
                    self.refuses("`t`.*extent 1 is too short", narrow, 1)
        self.load_it_too()
        self.gives(5, static(2, 4), 1)
        self.refuses("`t`.*extent 1 is too short", narrow, 1)

    def test_a_shorter_tensor_in_a_loop_and_in_tiles(self):
        @cute.jit
        def f(o, looped, tiled, whole, n):
            for i in range(n):
                looped[i] += 1
                o[0] += Int64(looped[i])
            o[0] += Int64(cute.local_tile(tiled, (2,), (n,))[0] + whole.load()[0])

        t = static(4)
        self.compile(f, t, t, t, 0)
        self.gives(0, static(0), t, t, 0)
        self.refuses("`tiled`.*too short", t, static(2), t, 0)
        self.refuses("`whole`.*too short", t, t, static(2), 0)

    def test_a_tensor_whose_private_attributes_are_cleared(self):
        self.compile(total, numbers(3))
        self.load_it_too()
        array = numbers(4)
        for cleared in (["_dltensor_wrapper"], ["_dltensor_wrapper", "_dlpack_data"], ["_c_pointers_cache"]):
            for was_called in (False, True):
                tensor = dynamic(array)
                self.gives(6, tensor) if was_called else tensor.__c_pointers__()
                vars(tensor).update(dict.fromkeys(cleared))
                self.gives(6, tensor)
        del tensor._dtype
        self.gives(6, tensor)

    def test_a_dynamic_tensor(self):
        self.compile(total, numbers(2, 3))
        self.load_it_too()
        self.refuses("`t`.*extent 0 would be misread", static(2, 3))
        self.refuses("`t`.*stride", numbers(2, 3).T)
        self.refuses("`t`.*stride 0 would be misread", dynamic(strided((2, 3), (0, 1))))
        self.refuses("`t`.*rank", numbers(2, 3, 4))
        self.refuses("`t`.*pointer", make_ptr(Int32, 64))
        self.gives(66, numbers(3, 4))
        self.gives(3, dynamic(numbers(3, 1), 1))
        self.gives(3, dynamic(strided((1, 3), (0, 1))))
        self.gives(0, dynamic(numbers(0, 3, dtype=np.float32), 1))
        self.refuses("`t`.*widths", dynamic(numbers(2, 3), use_32bit_stride=True))  # Its padding may hold anything.

    def test_the_widths_of_dynamic_numbers(self):
        self.compile(total, dynamic(numbers(2, 2, 2)))
        self.refuses("`t`.*widths", dynamic(numbers(2, 2, 2), use_32bit_stride=True))
        self.compile(total, fake((cute.sym_int64(), cute.sym_int64()), (cute.sym_int64(), 1)))
        self.refuses("`t`.*widths", numbers(2, 3))

    def test_the_stride_of_an_extent_of_one(self):
        self.compile(total, static(1, 3))
        self.gives(3, from_dlpack(strided((1, 3), (7, 1))))
        self.gives(3, from_dlpack(strided((2, 3), (7, 1))))
        self.gives(3, static(3))

    def test_divisibility_and_alignment(self):
        shape, stride = (cute.sym_int(), cute.sym_int(divisibility=2)), (cute.sym_int64(divisibility=4), 1)
        self.compile(total, fake(shape, stride, assumed_align=16))
        self.load_it_too()
        self.gives(10, numbers(2, 4)[:, :2])
        self.gives(15, dynamic(numbers(1, 6), 1))
        self.refuses("`t`.*extent 1 is no multiple of 2", numbers(2, 4)[:, :3])
        self.refuses("`t`.*stride 0 is no multiple of 4", numbers(2, 6))
        self.refuses("`t`.*alignment of 16", numbers(2, 4)[:, 1:3])

    def test_a_compact_shape(self):
        def compact(columns):
            return static(2, columns).mark_compact_shape_dynamic(1, divisibility=2)

        self.compile(total, compact(2))
        self.gives(28, compact(4))
        self.refuses("`t`.*misread", static(2, 4).mark_compact_shape_dynamic(0))

    def test_bytes_hold_any_narrow_type(self):
        @cute.jit
        def first(o, t):
            o[0] = Int64(t[1].bitcast(Int8))

        def as_type(dtype):
            tensor = static(4, dtype=np.uint8)
            tensor.element_type = dtype
            return tensor

        self.compile(first, as_type(cutlass.Float8E4M3FN))
        for same in (as_type(cutlass.Float8E4M3FN), static(4, dtype=np.int8), static(4, dtype=np.bool_)):
            self.gives(1, same)
        self.refuses("`t`.*Float8E5M2", as_type(cutlass.Float8E5M2))

    def test_a_tensor_that_changes_after_its_first_call(self):
        tensor = static(3)
        self.compile(total, tensor)
        self.gives(3, tensor)
        self.compile(total, tensor.mark_layout_dynamic())
        self.refuses("`t`.*after its first use", tensor)
        self.gives(3, tensor := dynamic(numbers(3)))
        tensor.element_type = Float32
        self.refuses("`t`.*element type", tensor)

    def test_pointers(self):
        @cute.jit
        def second(o, p):
            o[0] = Int64(cute.make_tensor(p, 2)[1])

        array = numbers(8)
        self.compile(second, make_ptr(Int32, 0, assumed_align=16))
        self.load_it_too()
        for same in (make_ptr(Int32, array.ctypes.data), make_ptr(Int8, array.ctypes.data), from_dlpack(array)):
            self.gives(1, same)
        self.refuses("`p`.*Int32 pointer.*Float32", make_ptr(Float32, array.ctypes.data))
        self.refuses("`p`.*alignment", make_ptr(Int32, array.ctypes.data + 4))
        self.refuses("`p`", None)

    def test_an_address_for_a_pointer(self):
        @cute.jit
        def second(o, p: cute.Pointer, n):
            o[0] = Int64(p.toint()) + n

        self.compile(second, make_ptr(Int32, 0), 1)
        self.gives(2**40 + 2, make_ptr(Int32, 2**40), 2)
        self.gives(2**40 + 2, Int64(2**40), 2)

    def test_only_what_the_program_uses_counts(self):
        @cute.jit
        def f(o, unused, flat, measured, raw):
            for _ in range(measured.shape[0]):
                o[0] += Int64(cute.make_tensor(flat.iterator, 2)[1])
            o[0] += Int64(cute.make_tensor(cute.recast_ptr(raw.iterator, dtype=Int8), 1)[0])

        example, other = numbers(2, 3), static(4, dtype=np.float64)
        self.compile(f, example, example, example, example)
        self.load_it_too()
        self.gives(5, other, static(7), numbers(3, 5, dtype=np.float32).T, other)
        self.refuses("`flat`", other, other, example, other)
        self.refuses("`measured`", other, example, static(2, 3), other)

    def test_uses_are_followed_into_kernels(self):
        @cute.kernel
        def kernel(used, unused):
            if cute.arch.thread_idx()[0] == 0:
                used[0] = 1

        @cute.jit
        def f(used, unused):
            kernel(used, unused).launch(**ONE_THREAD)

        pack = cute.compile(f, static(2), static(2)).generate_execution_args
        self.assertEqual(len(pack(static(2), static(1, dtype=np.float32))[0]), 2)
        self.assertRaisesRegex(Exception, "`used`", pack, static(2, dtype=np.float32), static(2))
        self.assertEqual(len(pack(static(1), static(2))[0]), 2)

    def test_no_example_or_argument_is_kept_alive(self):
        example, argument = static(3), static(3)
        self.compile(total, example)
        self.gives(3, argument)
        references = [weakref.ref(example), weakref.ref(argument)]
        del example, argument
        gc.collect()
        self.assertEqual([each() for each in references], [None, None])


class Mode(enum.Enum):
    ADD = 1
    SUBTRACT = 2


class Operands(NamedTuple):
    x: cute.Tensor
    scale: int
    spare: float = 1.0


@dataclasses.dataclass
class Options:
    tensors: list
    mode: cutlass.Constexpr[Mode]
    offset: Int32


class Wrapper:
    def __init__(self, tensor):
        self.tensor = tensor

    def __c_pointers__(self):
        return self.tensor.__c_pointers__()

    def __get_mlir_types__(self):
        return self.tensor.__get_mlir_types__()

    def __new_from_mlir_values__(self, values):
        return Wrapper(self.tensor.__new_from_mlir_values__(values))


class Parts(Case):
    def test_none(self):
        @cute.jit
        def f(o, pair, ignored, x: Int64, bias=None, *, stream=None):
            o[0] = x + Int64(pair[0][1])
            if cutlass.const_expr(bias is not None):
                o[0] += Int64(bias[0])

        t = static(2)
        self.compile(f, (t, None), None, 1, stream=make_fake_stream())
        self.load_it_too()
        self.gives(6, [t, None], t, 5, stream=CUstream(0))
        self.gives(6, (t,), None, 5, (), stream=CUstream(0))
        self.refuses("`bias`.*None.*Tensor", (t, None), None, 5, t, stream=CUstream(0))
        self.refuses("`bias`.*None.*2", (t, None), None, 5, bias=2, stream=CUstream(0))
        self.refuses(r"`pair\[0\]`", (None, t), None, 5, stream=CUstream(0))
        self.refuses(r"`pair\[1\]`", (t, t), None, 5, stream=CUstream(0))
        self.refuses("`stream`", (t, None), None, 5)

    def test_a_named_tuple(self):
        @cute.jit
        def f(o, operands):
            o[0] = Int64(operands.x[1] * operands.scale)

        t = static(2)
        self.compile(f, Operands(t, 2))
        self.load_it_too()
        for same in (Operands(t, 2), Operands(t, Int32(2), 9.0), Operands(t, None), (t, 2.0, 1.0), (t,)):
            self.gives(2, same)
        self.refuses("`operands.scale`.*constant 2.*5", Operands(t, 5))
        self.refuses("`operands.scale`", Operands(t, t))
        self.refuses("`operands.x`", Operands(static(2, dtype=np.float32), 2))

    def test_a_constant_is_used_through_its_owner(self):
        @cute.jit
        def f(o, operands, n):
            if n > 0:
                _, _, spare = operands
                o[0] = Int64(spare)

        self.compile(f, Operands(static(2), 2), 1)
        self.refuses("`operands.spare`", Operands(static(2), 2, 3.0), 1)

    def test_a_shape(self):
        @cute.jit
        def f(o, fixed: cute.Shape, mixed: cute.Shape, last):
            o[0] = Int64(cute.size(fixed) * cute.size(mixed) + last)

        self.compile(f, (2, 3), (4, Int32(1)), 0)
        self.load_it_too()
        for fixed, mixed in (((2, 3), (4, 5)), (None, (Int32(5),)), ((), (None, 5))):
            self.gives(127, fixed, mixed, 7)
        self.refuses(r"`fixed\[1\]`.*3.*4", (2, 4), (4, 5), 7)
        self.refuses(r"`mixed\[0\]`.*4.*8", (2, 3), (8, 5), 7)
        self.refuses("`fixed`", (2, 3, 4), (4, 5), 7)

    def test_a_dataclass(self):
        @cute.jit
        def f(o, fixed: cutlass.Constexpr, options):
            o[0] = Int64(options.tensors[1][1] * options.mode.value + options.offset + fixed)

        t = static(2)
        self.compile(f, 10, Options([t, t], Mode.ADD, 0))
        self.load_it_too()
        self.gives(14, Options([t, t], Mode.ADD, 3))
        self.refuses(r"`options.tensors\[1\]`", Options([t, static(2, dtype=np.float32)], Mode.ADD, 3))
        self.refuses("`options.tensors`.* of 2.* of 3", Options([t, t, t], Mode.ADD, 3))
        self.refuses("`options.mode`", Options([t, t], Mode.SUBTRACT, 3))

    def test_an_object_that_passes_itself(self):
        @cute.jit
        def f(o, wrapper):
            total(o, wrapper.tensor)

        class Raw:
            def __init__(self, array):
                self.array, self.address = array, ctypes.c_void_p(array.ctypes.data)

            def __c_pointers__(self):
                return [ctypes.addressof(self.address)]

        self.compile(f, Wrapper(static(3)))
        self.load_it_too()
        self.gives(3, Wrapper(static(3)))
        self.gives(3, Raw(numbers(3)))
        self.refuses("`wrapper.tensor`", Wrapper(static(3, dtype=np.float32)))
        self.refuses("`wrapper`", None)

    def test_an_object_that_we_cannot_inspect(self):
        @cute.jit
        def f(o, wrapper):
            total(o, wrapper.tensor)

        class Closed:
            def __init__(self, tensor):
                self.__c_pointers__ = tensor.__c_pointers__

            @property
            def tensor(self):
                raise RuntimeError("closed")

        example = Wrapper(static(3))
        self.compile(f, example)
        self.gives(3, Closed(static(3)))
        example.spare = static(3)
        example.spare._dlpack_data = example.spare._dltensor_wrapper = None
        self.compile(f, example)
        self.gives(3, example)

    def test_any_number_of_arguments(self):
        @cute.jit
        def f(o, *tensors):
            total(o, tensors[1])

        self.compile(f, static(1), static(3))
        self.gives(3, static(1), static(3))
        self.refuses("too short", static(1), static(2))


if __name__ == "__main__":
    unittest.main()
