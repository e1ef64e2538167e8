"""Free a compile that the program has dropped.

Symptom: Each dropped compile keeps its MLIR context, which an autotuner feels.

Cause: lru_cache_ir keys its entries by the context, and nothing empties it.
"""

import gc
import unittest

from cutlass._mlir import ir

from fixes_support import compile_store


class TestDroppedCompiles(unittest.TestCase):
    def test_contexts_do_not_accumulate(self):
        alive = []
        for _ in range(2):
            compile_store()
            gc.collect()
            alive.append(ir.Context._get_live_count())
        self.assertEqual(alive[0], alive[1])


if __name__ == "__main__":
    unittest.main()
