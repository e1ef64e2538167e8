"""`import cutlass` spends part of its time in collections that find next to nothing.

The import makes hundreds of thousands of lasting objects. This pauses the collector for its length.
"""

import gc
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed.overlay import on_import

# Python 3.12 keeps some 400 immortal objects frozen, and freezes them again itself. A program's freeze takes thousands.
_FROZEN_BY_PYTHON = 1000


@on_import("cutlass")
def pause_the_collector(package: ModuleType) -> Iterator[None]:
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # Or the program's young garbage would be filed as old too.
    gc.disable()
    try:
        yield
    finally:
        # This files the new objects as old without a look at them. It would also thaw what is frozen.
        if gc.get_freeze_count() <= _FROZEN_BY_PYTHON:
            gc.freeze()
            gc.unfreeze()
        gc.enable()
