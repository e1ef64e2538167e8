import contextlib
import threading

from cutlass import cute

from fixes_support import host_only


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
