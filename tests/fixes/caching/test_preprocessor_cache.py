import sys

import cutlass
from cutlass import cute


def scenario():
    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name == "visit_If":
            rewritten.add(attempt)

    rewritten = set()
    for attempt in range(2):  # noqa: B007

        @cute.jit
        def branch(n: cutlass.Int32):
            if n > 0:
                cute.printf("{}", n)

        sys.setprofile(watch)
        cute.compile(branch, 1)
        sys.setprofile(None)
    return len(rewritten)


def test_the_same_source_is_rewritten_once_even_without_skip_trace(fault):
    fault(scenario, cured=1, symptom=2, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_DISABLE="skip-trace")
