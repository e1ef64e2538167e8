import os
import signal
import threading
import time

from cutlass import cute
from cutlass.cutlass_dsl import CuTeDSL

from fixes_support import host_only
from harness import fresh

TOOK_THE_OPTIONS = 7


def scenario():
    tracing = threading.Event()

    @cute.jit
    def slow():
        tracing.set()
        time.sleep(0.5)

    thread = threading.Thread(target=cute.compile, args=[slow], kwargs={"options": "--gpu-arch sm_89"})
    thread.start()
    tracing.wait()
    if not (child := os.fork()):
        signal.alarm(60)
        if CuTeDSL._get_dsl().compile_options.gpu_arch:
            os._exit(TOOK_THE_OPTIONS)
        cute.compile(host_only, 1, options="--gpu-arch sm_80")
        os._exit(0)
    thread.join()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_the_child_starts_clean(fault):
    fault(scenario, cured=0, symptom=TOOK_THE_OPTIONS)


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


def test_a_fork_waits_for_the_imports_of_the_first_compile():
    def scenario():
        import os
        import signal
        import sys
        import threading
        import time

        import kernels as k

        def pause_within_the_first_import(event, arguments):
            is_a_module = event == "exec" and getattr(arguments[0], "co_filename", "").endswith(".py")
            if is_a_module and threading.current_thread() is thread and not importing.is_set():
                importing.set()
                time.sleep(0.3)

        importing, thread = threading.Event(), threading.Thread(target=k.cute.compile, args=[k.host_only, 1])
        sys.addaudithook(pause_within_the_first_import)
        thread.start()
        assert importing.wait(60)
        if not (child := os.fork()):
            signal.alarm(60)
            k.cute.compile(k.host_only, 1)
            os._exit(0)
        return os.waitpid(child, 0)[1]

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a").value == 0
