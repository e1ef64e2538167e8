from cutlass import cute


def scenario():
    @cute.jit
    def f():
        return """a
b"""

    return f()


def test_a_string_keeps_its_text(fault):
    fault(scenario, cured="a\nb", error="Failed to parse function f")
