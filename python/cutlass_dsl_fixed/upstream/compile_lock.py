"""The lock under which one thread compiles at a time."""

import sys
from typing import Any

from ..util.locks import ForkSafeLock

compile_lock = ForkSafeLock()  # For the releases that have none of their own.


def lock_of_this_release() -> Any:
    locking = module_of_the_dsls_own_lock()
    return locking.dsl_lock if locking else compile_lock.current


def module_of_the_dsls_own_lock() -> Any:
    """None on the releases that have none."""
    return sys.modules.get("cutlass.base_dsl.dsl_lock")
