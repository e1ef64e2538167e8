from cutlass import Int32, cute

from fixes_support import warnings_with


def scenario():
    @cute.jit
    def f(n: Int32):
        return 42

    with warnings_with("returns is lost") as said:
        cute.compile(f, 1)
    return len(said)


def test_a_returned_value_is_reported(fault):
    fault(scenario, cured=1, symptom=0)
