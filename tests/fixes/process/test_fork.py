import os
import signal
import threading
import time

from cutlass import cute
from cutlass.cutlass_dsl import CuTeDSL

from fixes_support import (
    host_only,
)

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
