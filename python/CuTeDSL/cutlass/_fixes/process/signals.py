"""After an export, a SIGUSR1 checkpoint handler no longer runs.

LLVM takes over the signal handlers when it opens an object file for writing. This puts them back. It works through
libc, since Python's `signal` serves the main thread only and cannot see native handlers.
"""

import ctypes
import os
import signal
from collections.abc import Iterator

from cutlass_dsl_fixed.dsl import targets
from cutlass_dsl_fixed.install.installation import loaded_compiler
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.util.locks import ForkSafeLock

# Room for glibc's sigaction, stack_t and Dl_info. Each starts with the one pointer that is read here.
_Record = ctypes.c_void_p * 32


# Without it, a second thread could save LLVM's handlers as the ones to restore.
_lock = ForkSafeLock()


@step(targets.DUMP)
def restore_signal_handlers() -> Iterator[None]:
    libc = ctypes.CDLL(None)
    with _lock.current:
        saved = {number: _action(libc, number) for number in range(1, signal.SIGRTMIN)}
        stack = _Record()
        libc.sigaltstack(None, stack)
        try:
            yield
        finally:
            for number, action in saved.items():
                # A handler that the program set meanwhile stays.
                handler = _action(libc, number)[0]
                if handler != action[0] and _is_the_compilers(handler):
                    libc.sigaction(number, action, None)
            libc.sigaltstack(stack, None)


def _action(libc: ctypes.CDLL, number: int) -> "ctypes.Array[ctypes.c_void_p]":
    action = _Record()
    libc.sigaction(number, None, action)
    return action


def _is_the_compilers(handler: int | None) -> bool:
    place = _Record()
    found = ctypes.CDLL("libdl.so.2").dladdr(ctypes.c_void_p(handler), place)
    return bool(found) and ctypes.string_at(place[0] or 0) == os.fsencode(loaded_compiler())
