"""Re-entrant locks that a forked child does not inherit in the locked state."""

import os
import threading


class ForkSafeLock:
    def __init__(self) -> None:
        self.current = threading.RLock()
        os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self.current = threading.RLock()
