import os

from cutlass import Int32, cute
from cutlass.base_dsl.common import DSLWarning

import kernels as k


@cute.jit
def bad_index(i: Int32):
    cute.printf([1, 2][i])


def scenario():
    def texts():
        errors = k.error_of(cute.compile, bad_index, 1), k.error_of(k.compile_scale, f"{k.PLAIN} --ptxas-options=--no")
        return [*errors, str(DSLWarning("slow"))]

    plain = texts()
    os.environ["NO_COLOR"] = ""
    return ["\x1b" in each for each in plain], ["\x1b" in each for each in texts()], "[1, 2][i]" in plain[0]


def test_colours_go_and_the_users_line_stays(fault):
    fault(scenario, cured=([False] * 3, [True] * 3, True), symptom=([True] * 3, [True] * 3, True), NO_COLOR=1)
