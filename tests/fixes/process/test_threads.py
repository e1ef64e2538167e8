import contextlib
import threading

from cutlass import cute

from fixes_support import host_only
from harness import fresh


def scenario():
    tracing, second_is_tracing, seen = threading.Event(), threading.Event(), []

    def wait_for_the_second(dsl, module, name):
        tracing.set()
        second_is_tracing.wait(2)  # In vain where compiles take turns.
        seen.append(dsl.compile_options.gpu_arch)

    def wait_for_the_first(dsl, module, name):
        second_is_tracing.set()
        first.join(2)

    keywords = {"options": "--gpu-arch sm_89", "trace_finalize_hooks": wait_for_the_second}
    first = threading.Thread(target=cute.compile, args=[host_only, 1], kwargs=keywords)
    first.start()
    tracing.wait()
    with contextlib.suppress(Exception):  # On stock the two may also break each other.
        cute.compile(host_only, 1, options="--gpu-arch sm_80", trace_finalize_hooks=wait_for_the_first)
    first.join()
    return seen[0]


def test_each_thread_gets_its_own_arch(fault):
    fault(scenario, cured="sm_89", symptom="sm_80")


def test_a_compiled_function_runs_while_another_thread_compiles():
    def scenario():
        import threading

        import kernels as k

        compiled = k.cute.compile(k.host_only, 0, options=k.PLAIN)
        caller = threading.Thread(target=compiled, args=(7,), daemon=True)
        finished = []

        @k.cute.jit(preprocess=False)
        def waiting():
            caller.start()
            caller.join(60)
            finished.append(not caller.is_alive())

        k.cute.compile(waiting, options=k.PLAIN)
        return finished

    assert fresh(scenario).value == [True]


def test_threads_compile_call_and_export_at_once():
    def scenario():
        import sys
        from concurrent.futures import ThreadPoolExecutor

        import kernels as k

        def work(number):
            k.host_only(number)
            return k.compile_scale(f"--gpu-arch {archs[number % 2]}").dump_to_object("k")

        archs, streams = ["sm_80", "sm_90a"], (sys.stdout, sys.stderr)
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(4) as pool:
            objects = list(pool.map(work, range(8)))
        alone = [k.compile_scale(f"--gpu-arch {arch}").dump_to_object("k") for arch in archs]
        return objects == alone * 4, streams == (sys.stdout, sys.stderr)

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert done.value == (True, True)
    assert sorted(done.stdout.split()) == [f"n={number}" for number in range(8)]
