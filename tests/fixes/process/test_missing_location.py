from cutlass import cute

import kernels as k


@cute.jit
def wrong_coordinate(x: cute.Tensor):
    x[0, 1] = 1.0


def scenario():
    """Whether the error points to a location that it lacks, with no way to get it."""
    text = " ".join(k.error_of(cute.compile, wrong_coordinate, k.scale_arguments()[1], options=k.PLAIN).split())
    return "source location above" in text and "x[0, 1]" not in text and "CUTE_DSL_LINEINFO=1" not in text


def test_the_error_says_how_to_get_its_line(fault):
    fault(scenario, cured=False, symptom=True)
