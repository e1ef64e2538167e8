"""Spare the import the collections that find next to no garbage."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from types import ModuleType


def pause_the_collector(execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
    def replacement(package: ModuleType) -> None:
        with _collector_paused():
            execute(package)

    return replacement


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # Or the program's young garbage would be filed as old too.
    gc.disable()
    try:
        yield
    finally:
        # This files the new objects as old without a look at them. It would also thaw what is frozen.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        gc.enable()
