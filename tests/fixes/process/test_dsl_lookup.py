from harness import fresh


def lines_for_the_log():
    from cutlass.base_dsl.utils.logger import log
    from cutlass.cutlass_dsl import CuTeDSL

    dsl, lines = CuTeDSL(), []
    log().info = lines.append
    return CuTeDSL() is dsl, len(lines)


def test_nothing_is_written_for_a_log_that_is_off(fault):
    fault(lines_for_the_log, cured=(True, 0), symptom=(True, 2))


def test_a_log_that_is_on_gets_its_lines():
    assert fresh(lines_for_the_log, CUTE_DSL_LOG_TO_CONSOLE="1").value == (True, 2)
