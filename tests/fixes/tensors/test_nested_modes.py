from cutlass import Int32, cute


def scenario():
    found = []

    @cute.jit
    def f(n: Int32):
        stride = ((4, (1, 8)), n)
        found.extend([cute.is_major(mode, stride) for mode in ([0, 1], (0, 1, 0), [0, 1, 1], [0], [1], 0)])

    cute.compile(f, 1)
    return found


def test_a_mode_may_be_a_path(fault):
    fault(scenario, cured=[True, True, False, False, False, False], error="TypeError")
