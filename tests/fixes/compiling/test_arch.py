import pytest

from fixes_support import compile_store, warnings_with
from harness import fresh


def scenario():
    with warnings_with("builds for sm_100a") as said:
        compile_store("")
        compile_store("")
    return len(said)


def test_a_guessed_arch_is_announced_once(fault):
    fault(scenario, cured=1, symptom=0, CUDA_VISIBLE_DEVICES="", cold=True)


@pytest.mark.parametrize(("arch", "options"), [(' "sm_80"\r', ""), ("", "--gpu-arch sm_80"), ("sm_100a", "")])
def test_a_given_arch_is_not_announced(arch, options):
    def scenario(options):
        import re

        import kernels as k

        return re.search(r"-arch (\w+)", str(k.compile_scale(options).ir_module))[1]

    done = fresh(scenario, options, CUTE_DSL_ARCH=arch, CUDA_VISIBLE_DEVICES="")
    assert (done.value, done.stderr) == ("sm_100a" if arch == "sm_100a" else "sm_80", "")
