"""Threads that compile or call @cute.jit functions together fail or get each other's options.

The DSL keeps the state of a compile on an object that all threads share, so this lets one thread trace at a time. Calls
of compiled functions do not pass through here.
"""

from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compile_lock import compile_lock


@step(targets.COMPILE, targets.CALL, until="4.8.1")
def hold_the_compile_lock() -> Iterator[None]:
    with compile_lock.current:
        yield


@wraps("cutlass.base_dsl.dsl:BaseDSL._preprocess_and_replace_code", until="4.8.1")
def hold_the_lock_in_the_preprocessor(*args: Any, original: Original, **kwargs: Any) -> Any:
    with compile_lock.current:
        return original(*args, **kwargs)
