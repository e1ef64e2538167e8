import gc
import weakref

from cutlass import cute
from cutlass.cute import experimental


def scenario():
    def define(decorator):
        tensor = set()

        @decorator
        def function():
            pass

        return weakref.ref(tensor), function, decorator(preprocess=True)

    gc.disable()
    defined = [*map(define, (cute.jit, cute.kernel, experimental.jit, experimental.kernel))]
    return any(tensor() is not None for tensor, *_ in defined)


def test_locals_die_with_their_function(fault):
    fault(scenario, cured=False, symptom=True)
