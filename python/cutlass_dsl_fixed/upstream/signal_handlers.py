"""LLVM takes over the signal handlers when it opens an object file for writing. This puts them back.

It works through libc, since Python's `signal` serves the main thread only and cannot see native handlers.
"""

import contextlib
import ctypes
import functools
import os
import signal
from collections.abc import Iterator

from ..util.locks import ForkSafeLock
from ..wheels.installation import loaded_compiler

# Room for glibc's sigaction, stack_t and Dl_info. Each starts with the one pointer that is read here.
_Record = ctypes.c_void_p * 32

# Without it, a second thread could save LLVM's handlers as the ones to restore.
_lock = ForkSafeLock()
_library = functools.cache(ctypes.CDLL)


@contextlib.contextmanager
def handlers_restored() -> Iterator[None]:
    libc = _library(None)
    with _lock.current:
        saved = {number: action_of(number) for number in range(1, signal.SIGRTMIN)}
        stack = _Record()
        libc.sigaltstack(None, stack)
        try:
            yield
        finally:
            for number, action in saved.items():
                # A handler that the program set meanwhile stays.
                handler = action_of(number)[0]
                if handler != action[0] and _is_the_compilers(handler):
                    libc.sigaction(number, action, None)
            libc.sigaltstack(stack, None)


def action_of(number: int) -> "ctypes.Array[ctypes.c_void_p]":
    action = _Record()
    _library(None).sigaction(number, None, action)
    return action


def _is_the_compilers(handler: int | None) -> bool:
    place = _Record()
    found = _library("libdl.so.2").dladdr(ctypes.c_void_p(handler), place)
    return bool(found) and ctypes.string_at(place[0] or 0) == os.fsencode(loaded_compiler())
