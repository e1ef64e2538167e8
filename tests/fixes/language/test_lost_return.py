from cutlass import DSLRuntimeError, Int32, cute


def scenario():
    @cute.jit
    def f(n: Int32):
        return 42

    returned = cute.compile(f, 1)(1)
    try:
        return int(returned)
    except DSLRuntimeError as error:
        return "refused" if "returns is lost" in str(error) else str(error)


def test_the_use_of_a_returned_value_is_refused(fault):
    fault(scenario, cured="refused", symptom=0)
