import signal

from fixes_support import compile_store, header_of
from harness import fresh


def scenario():
    received = []
    signal.signal(signal.SIGUSR1, lambda *_: received.append("checkpoint"))
    header_of(compile_store())
    signal.raise_signal(signal.SIGUSR1)
    return received


def test_checkpoint_handler(fault):
    fault(scenario, cured=["checkpoint"], symptom=[], CUTE_DSL_ARCH="sm_80")


def test_a_handler_set_during_the_export_stays():
    def scenario():
        import signal

        from cutlass._fixes.process.signals import restore_signal_handlers

        import kernels  # noqa: F401

        received = []
        with restore_signal_handlers():
            signal.signal(signal.SIGUSR1, lambda *_: received.append(1))
        signal.raise_signal(signal.SIGUSR1)
        return received

    assert fresh(scenario).value == [1]


def test_native_handlers_and_the_signal_stack_survive_exports_from_threads():
    def scenario():
        import ctypes
        import faulthandler
        import signal
        from concurrent.futures import ThreadPoolExecutor

        import tvm_ffi  # noqa: F401
        from cutlass._fixes.exporting import baseline_cpu

        import kernels as k

        def state():
            records = [(ctypes.c_void_p * 32)() for _ in range(32)]
            ctypes.CDLL(None).sigaltstack(None, records[0])
            for number in range(1, 32):
                ctypes.CDLL(None).sigaction(number, None, records[number])
            return [record[0] for record in records]

        def export(name):
            before = state()
            compiled.export_to_c(".", name)
            return before[0] == state()[0]

        baseline_cpu._BASELINES.clear()  # Only a dump for the build machine's CPU installs LLVM's handlers.
        faulthandler.register(signal.SIGUSR2)
        signal.signal(signal.SIGTERM, print)
        compiled, before = k.compile_scale(), state()
        with ThreadPoolExecutor(3) as pool:
            same_stacks = list(pool.map(export, "abc"))
        return same_stacks, before == state()

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a").value == ([True] * 3, True)
