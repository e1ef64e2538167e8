"""What the DSL keeps alive, and how its errors reach the program."""

import subprocess
import sys

import pytest

from harness import fresh, script_for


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


def test_the_import_keeps_neither_its_callers_locals_nor_a_changed_collector():
    def scenario():
        import gc
        import weakref

        def importer():
            tensor = set()
            import cutlass.cute  # noqa: F401

            return weakref.ref(tensor)

        gc.freeze()
        gc.set_threshold(10**9)
        is_freed = importer()() is None
        return is_freed, gc.isenabled(), gc.get_threshold()[0], gc.get_freeze_count() > 1000

    assert fresh(scenario, cold=True).value == (True, True, 10**9, True)


@pytest.mark.once
def test_the_import_does_not_prolong_the_life_of_the_programs_garbage():
    def scenario():
        import gc
        import weakref

        def cycle():
            pass

        gc.set_threshold(10**9)
        cycle.itself, garbage = cycle, weakref.ref(cycle)
        del cycle
        import cutlass  # noqa: F401

        return garbage() is None

    assert fresh(scenario, cold=True).value


def test_a_child_compiles_even_if_the_other_trace_waits_for_the_fork():
    def scenario():
        import os
        import signal
        import threading

        from cutlass._fixes.process import fork

        import kernels as k

        tracing, forked = threading.Event(), threading.Event()

        def wait():
            tracing.set()
            forked.wait()

        @k.cute.kernel
        def kernel():
            if k.cute.arch.thread_idx()[0] > 0:
                wait()

        @k.cute.jit
        def launch():
            kernel().launch(**k.ONE_THREAD)

        fork.PATIENCE_SECONDS, alone = 0.05, str(k.compile_scale("--gpu-arch sm_80").ir_module)
        threading.Thread(target=k.cute.compile, args=[launch], kwargs={"options": k.TVM_FFI}).start()
        tracing.wait()
        if not (child := os.fork()):
            signal.alarm(60)
            k.host_only(5)
            os._exit(str(k.compile_scale("--gpu-arch sm_80").ir_module) != alone)
        forked.set()
        return os.waitpid(child, 0)[1]

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a").value == 0


def test_every_error_survives_pickling():
    def scenario():
        import pickle
        import sys
        import threading

        from cutlass._mlir import ir
        from cutlass.base_dsl import ast_helpers, common
        from cutlass.cutlass_dsl.tvm_ffi_provider import CUDADialectError

        import kernels as k

        @k.cute.jit
        def bad_view(data: k.cute.Tensor):
            k.cute.domain_offset((1, 2, 3), data)

        def raised(action, *arguments, **keywords):
            try:
                action(*arguments, **keywords)
            except Exception as error:
                return error

        with ir.Context():
            errors = [raised(ir.Module.parse, "bad")]
        errors += [raised(k.cute.compile, *each) for each in ([k.scale], [bad_view, k.scale_arguments()[1]], [len])]
        errors += [raised(k.compile_scale, options) for options in (f"{k.PLAIN} --ptxas-options=-x", "--gpu-arch x")]
        errors += [common.DSLRuntimeError("ICE", cause=errors[0], context={"lock": threading.Lock()})]
        errors += [common.DSLWarning("odd"), ast_helpers.DSLOptimizationWarning("slow")]
        errors += [CUDADialectError("CUDA Error Code: 2")]
        modules = [module for name, module in sys.modules.items() if name.startswith("cutlass.")]
        kinds = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
        kinds = {each for each in kinds if issubclass(each, Exception) and each.__module__.startswith("cutlass.")}
        for kind in kinds - {*map(type, errors)}:
            if not raised(kind, "text"):
                errors.append(kind("text"))
        copies = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(errors))))
        return len(errors), [
            repr(a) for a, b in zip(errors, copies, strict=True) if (type(a), str(a)) != (type(b), str(b))
        ]

    count, changed = fresh(scenario, CUTE_DSL_ARCH="sm_90a").value
    assert count > 12
    assert changed == []


def test_a_script_gets_the_readable_message_and_a_session_goes_on():
    def scenario():
        from cutlass import cute

        cute.compile(lambda: None)

    command = [sys.executable, "-i", script_for(scenario)]
    done = subprocess.run(command, input="print('still here')", capture_output=True, text=True)
    assert done.stdout == "still here\n"
    assert "jit" in done.stderr
    assert "Traceback" not in done.stderr
