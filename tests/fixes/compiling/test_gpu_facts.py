import re

from cutlass import cute

from fixes_support import ONE_THREAD


@cute.kernel
def idle():
    pass


@cute.jit
def two_blocks():
    idle().launch(**ONE_THREAD, min_blocks_per_mp=2)


def scenario():
    traced = []
    for arch in ("sm_80", "sm_86"):
        hook = lambda dsl, module, name: traced.append(str(module))  # noqa: E731
        try:
            cute.compile(two_blocks, options=f"--gpu-arch {arch}", trace_finalize_hooks=hook)
        except Exception as error:  # With no GPU, older releases fail where newer ones leave the figure out.
            assert re.search("(?i)libcuda|driver|no.?device", str(error)), error
    return re.findall(r"max_smem_per_mp = (\d+)", "".join(traced))


def test_shared_memory_is_the_targets(fault):
    fault(scenario, cured=[str(164 * 1024), str(100 * 1024)], symptom=[], CUDA_VISIBLE_DEVICES="")
