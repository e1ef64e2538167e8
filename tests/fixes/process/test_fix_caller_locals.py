"""Let go of the frame that applied a decorator.

Symptom: @cute.kernel, and so `import cutlass.cute`, keep their caller's locals alive, which are often GPU tensors.

Cause: The decorators store frames: their own, which makes a cycle, and when they have arguments their caller's.
"""

import gc
import unittest
import weakref

from cutlass import cute
from cutlass.cute import experimental


class TestCallerLocals(unittest.TestCase):
    def test_locals_die_with_their_function(self):
        def define(decorator):
            tensor = set()

            @decorator
            def function():
                pass

            return weakref.ref(tensor), function, decorator(preprocess=True)

        gc.disable()
        self.addCleanup(gc.enable)
        defined = [*map(define, (cute.jit, cute.kernel, experimental.jit, experimental.kernel))]
        self.assertEqual([tensor() for tensor, *_ in defined], [None] * 4)


if __name__ == "__main__":
    unittest.main()
