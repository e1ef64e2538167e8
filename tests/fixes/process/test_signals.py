import signal

from fixes_support import compile_store, header_of


def scenario():
    received = []
    signal.signal(signal.SIGUSR1, lambda *_: received.append("checkpoint"))
    header_of(compile_store())
    signal.raise_signal(signal.SIGUSR1)
    return received


def test_checkpoint_handler(fault):
    fault(scenario, cured=["checkpoint"], symptom=[], CUTE_DSL_ARCH="sm_90a")
