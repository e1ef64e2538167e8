"""A signal handler still runs after an export."""

import signal
import unittest

from fixes_support import ScratchTestCase, compile_store


class TestSignals(ScratchTestCase):
    def test_checkpoint_handler(self):
        received = []
        previous = signal.signal(signal.SIGUSR1, lambda number, _: received.append(number))
        self.addCleanup(signal.signal, signal.SIGUSR1, previous)
        self.header_of(compile_store())
        signal.raise_signal(signal.SIGUSR1)
        self.assertEqual(received, [signal.SIGUSR1])


if __name__ == "__main__":
    unittest.main()
