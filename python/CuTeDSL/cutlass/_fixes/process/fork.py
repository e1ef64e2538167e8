"""A child that is forked while another thread compiles hangs in its first compile, or takes over that thread's options.

It inherits the lock and the state of a compile that nobody will finish. So a fork waits for the compile to end.
"""

import functools
import os
import threading
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed.overlay import on_import, step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compile_lock import lock_of_this_release, module_of_the_dsls_own_lock

NEEDS = ("threads",)

# The function being traced may itself be waiting for the thread that forks.
PATIENCE_SECONDS = 30
_forking = threading.local()


@on_import("cutlass")
def make_forks_wait(package: ModuleType) -> Iterator[None]:
    yield
    _register()


@step(targets.COMPILE)
def make_forks_wait_for_our_steps_too() -> Iterator[None]:
    """Those of the first compile import modules, and a child would wait for ever on an import that was under way."""
    with lock_of_this_release():
        yield


@functools.cache
def _register() -> None:
    os.register_at_fork(before=_wait, after_in_parent=_release, after_in_child=_start_the_child)


def _wait() -> None:
    lock = lock_of_this_release()
    _forking.held = lock if lock.acquire(timeout=PATIENCE_SECONDS) else None


def _release() -> bool:
    held = vars(_forking).pop("held", None)
    if held:
        held.release()
    return bool(held)


def _start_the_child() -> None:
    from cutlass.base_dsl.dsl import DSLSingletonMeta

    DSLSingletonMeta._lock = threading.Lock()
    if _release():
        return
    if locking := module_of_the_dsls_own_lock():
        locking.dsl_lock = threading.RLock()
    for dsl in DSLSingletonMeta._instances.values():
        dsl.post_compilation_cleanup()
        dsl.compiler_provider._post_compile_hook = dsl.compiler_provider._jit_engine_factory = None
