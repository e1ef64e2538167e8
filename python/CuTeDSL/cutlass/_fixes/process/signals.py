"""After an export, a SIGUSR1 checkpoint handler no longer runs.

LLVM takes over the signal handlers when it opens an object file for writing. This puts them back.
"""

from collections.abc import Iterator

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import signal_handlers, targets


@step(targets.DUMP)
def restore_signal_handlers() -> Iterator[None]:
    with signal_handlers.handlers_restored():
        yield
