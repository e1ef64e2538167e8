"""What the native compiler prints during its passes, which a hit must print too.

It writes straight to file descriptor 2, so that is pointed at a file in memory while the passes run.
"""

import contextlib
import ctypes
import faulthandler
import functools
import operator
import os
import re
import signal
from collections.abc import Callable, Iterator

from ..dsl.signals import action_of
from ..util.memory_files import memory_file

_STDERR = 2
_COMPILERS_LINE = re.compile(rb"(warning|remark|note)\b|ptxas |\s|$", re.IGNORECASE)
_libc = ctypes.PyDLL(None)  # Its calls keep the GIL.
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)


def recorded(run: Callable[[], object]) -> bytes:
    """Calls `run`, a native function, and returns what it wrote. That reaches stderr too, whatever happens."""
    with contextlib.ExitStack() as cleanup:
        try:
            is_inherited = os.get_inheritable(_STDERR)
            real = os.dup(_STDERR)
            cleanup.callback(os.close, real)
            copy = cleanup.enter_context(memory_file("compiler-output")).fileno()
        except OSError:  # The program has closed its stderr.
            run()
            return b"\0"  # Not the compiler's, so nothing is stored.

        def pass_it_on() -> bytes:
            os.dup2(real, _STDERR, is_inherited)
            written = os.pread(copy, os.fstat(copy).st_size, 0)
            os.ftruncate(copy, 0)
            repeat(written)
            return written

        steps = (functools.partial(_libc.dup2, copy, _STDERR), run, functools.partial(_libc.dup2, real, _STDERR))
        with _before_a_crash(pass_it_on):
            try:
                # No bytecode runs between these, so no other Python thread gets to write into the copy.
                list(map(operator.methodcaller("__call__"), steps))
            finally:
                written = pass_it_on()
    return written


def is_all_the_compilers(written: bytes) -> bool:
    """A native thread of another library may have written meanwhile, and its text must not be stored."""
    return all(map(_COMPILERS_LINE.match, written.splitlines()))


def repeat(written: bytes) -> None:
    with contextlib.suppress(OSError):
        while written:
            written = written[os.write(_STDERR, written) :]


@contextlib.contextmanager
def _before_a_crash(rescue: Callable[[], object]) -> Iterator[None]:
    """LLVM says why it gives up and then aborts, and `faulthandler` says where. Neither may be lost in the copy."""
    numbers = [signal.SIGABRT, *([signal.SIGSEGV] if faulthandler.is_enabled() else [])]
    saved = {number: action_of(number) for number in numbers}

    def restore() -> None:
        for number, action in saved.items():
            _libc.sigaction(number, action, None)

    def handle(number: int) -> None:
        restore()
        rescue()
        _libc["raise"](number)

    handler = _Handler(handle)
    try:
        for number in numbers:
            _libc.signal(number, handler)
        yield
    finally:
        restore()
