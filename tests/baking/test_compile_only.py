"""Within `compile_only`, functions compile and nothing runs. Afterwards all is as before."""

from pathlib import Path

import pytest

from harness import fresh
from played_gpus import write_record

pytest.importorskip("tvm_ffi")

ARCH = {"CUTE_DSL_ARCH": "sm_90a"}


def test_nothing_runs_within_and_all_that_was_kept_runs_afterwards():
    def scenario():
        import numpy
        import tvm_ffi
        from cutlass import Int32, cute

        import kernels as k
        from cutlass_dsl_fixed import compile_only

        @cute.jit
        def add(out: cute.Tensor, n: Int32):
            out[0] += n

        @cute.jit
        def add_by_default(out: cute.Tensor, n: Int32 = 1):
            out[0] += n

        array = numpy.zeros(1, numpy.int32)
        out, ffi_out = (cute.runtime.from_dlpack(array, enable_tvm_ffi=each) for each in (False, True))
        earlier = cute.compile(add, out, 1)
        executor = earlier.to(None)
        classes = [*type(earlier).__mro__, type(executor)]
        before = [dict(vars(kind)) for kind in classes]

        with compile_only():
            plain = cute.compile(add, out, 1)
            ffi, with_default = (cute.compile(each, ffi_out, 1, options=k.TVM_FFI) for each in (add, add_by_default))
            plain.export_to_c(".", "plain", "plain")
            ffi.export_to_c("ffi.o", "ffi")
            loaded = cute.runtime.load_module("ffi.o", enable_tvm_ffi=True).ffi
            kept = [earlier, executor, plain, plain.to(None), plain.__call__, cute.runtime.load_module("plain.o").plain]
            kept_for_ffi = [ffi, ffi.to(None), ffi.__call__, with_default, loaded]

            def call_all():
                array[0] = 0
                for each in [*kept, add]:
                    each(out, 1)
                for each in kept_for_ffi:
                    each(ffi_out, 1)
                for each in kept[:4]:
                    each.run_compiled_program(each.generate_execution_args(out, Int32(1))[0])
                return int(array[0])

            within = call_all()
            for each in [*kept, *kept_for_ffi, k.compile_scale().to(0), k.compile_scale(k.TVM_FFI)]:
                each("not", "an", argument=None)
            k.scale(*k.scale_arguments())  # These are fake, and there is no GPU.
        assert isinstance(loaded, tvm_ffi.Function) and "__call__" not in vars(type(loaded))
        assert [dict(vars(kind)) for kind in classes] == before
        return within, call_all(), bool(k.error_of(plain, "not", "an", argument=None))

    done = fresh(scenario, **ARCH)
    assert (done.value, done.stderr) == ((0, 16, True), "")


def test_blocks_nest_span_threads_and_forks_and_end_with_an_exception():
    def scenario():
        import contextlib
        import multiprocessing
        import os
        from concurrent.futures import ThreadPoolExecutor

        import numpy
        from cutlass import cute

        from cutlass_dsl_fixed import compile_only

        @cute.jit
        def mark(out):
            out[0] = 1

        array = numpy.zeros(1, numpy.int32)
        compiled = cute.compile(mark, out := cute.runtime.from_dlpack(array))

        def runs():
            array[0] = 0
            compiled(out)
            return int(array[0])

        def runs_in_a_child():
            with compile_only():
                pass
            os._exit(runs())

        seen = {}
        with contextlib.suppress(KeyError), compile_only():
            with compile_only():
                seen["nested"] = runs()
            seen["after the inner block"] = runs()
            (child := multiprocessing.get_context("fork").Process(target=runs_in_a_child)).start()
            child.join()
            seen["forked"] = child.exitcode
            raise KeyError
        after = [runs()]
        with ThreadPoolExecutor(1) as thread:
            first, second = compile_only(), compile_only()
            first.__enter__()
            seen["in another thread"] = thread.submit(runs).result()
            thread.submit(second.__enter__).result()
            first.__exit__(None, None, None)
            seen["while only that thread's block is open"] = runs()
            thread.submit(second.__exit__, None, None, None).result()
        after.append(runs())

        with compile_only():  # A library wraps the call meanwhile.
            inner, calls = type(compiled).__call__, []
            type(compiled).__call__ = lambda *args: calls.append(1) or inner(*args)
        return [name for name, ran in seen.items() if ran != 0], [*after, runs(), len(calls)]

    assert fresh(scenario, **ARCH).value == ([], [1, 1, 1, 1])


@pytest.mark.parametrize(("level", "outcome"), [("1", "hit"), ("direct", "direct")])
def test_a_later_run_hits_what_was_stored(level, outcome):
    def scenario(is_baking):
        import contextlib

        import numpy
        from cutlass import Int32, cute

        import kernels as k
        from cutlass_dsl_fixed import compile_only

        @cute.jit
        def add(out: cute.Tensor, n: Int32):
            out[0] += n

        array = numpy.zeros(1, numpy.int32)
        with compile_only() if is_baking else contextlib.nullcontext():
            add(cute.runtime.from_dlpack(array), 1)
            for options in (k.PLAIN, k.TVM_FFI):
                out = cute.runtime.from_dlpack(array, enable_tvm_ffi=options == k.TVM_FFI)
                cute.compile(add, out, 1, options=options)(out, 1)
                k.compile_scale(options)
        return int(array[0])

    # With no arch stated, the one GPU file gives it.
    baking = {"CUTLASS_DSL_FIXED_GPU": write_record("gpu.json", "sm_90", 132), "CUTE_DSL_ARCH": ""}
    both = {"CUTLASS_DSL_FIXED_CACHE": level, "CUDA_VISIBLE_DEVICES": ""}
    done = fresh(scenario, True, **both, **baking, CUTE_DSL_CACHE_DIR="baked")
    assert (done.value, done.stderr) == (0, "")
    serving = {"CUTLASS_DSL_FIXED_CACHE_LAYERS": "baked", "CUTLASS_DSL_FIXED_CACHE_ON_MISS": "error"}
    assert fresh(scenario, False, **both, **serving, **ARCH, CUTLASS_DSL_FIXED_CACHE_LOG="log").value == 3
    lines = [line.split() for line in Path("log").read_text().splitlines()]
    assert [words[0] for words in lines] == [outcome] * 5
    assert "no host code" not in Path("log").read_text()


@pytest.mark.once
def test_a_bad_gpu_file_is_refused_before_anything_changes():
    def scenario():
        import os

        import kernels as k
        from cutlass_dsl_fixed import compile_only
        from cutlass_dsl_fixed.baking import stand_ins

        error = k.error_of(compile_only().__enter__)
        del os.environ["CUTLASS_DSL_FIXED_GPU"]
        with compile_only():
            pass
        return error, stand_ins.are_in_place()

    error, is_in_place = fresh(scenario, CUTLASS_DSL_FIXED_GPU="h1000").value
    assert "h1000" in error and "no known model" in error and not is_in_place
