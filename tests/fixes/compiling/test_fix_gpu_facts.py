"""Answer device queries for the target GPU, not for device 0.

Symptom: A launch with min_blocks_per_mp=2 fails to compile with no GPU, or silently loses its shared-memory
carve-out, or takes another GPU's figure. HardwareInfo needs the GPU itself.

Cause: The trace asks the driver about device 0, whatever arch it compiles for.
"""

import unittest

from cutlass import cute

from fixes_support import ONE_THREAD


@cute.kernel
def idle():
    pass


@cute.jit
def two_blocks():
    idle().launch(**ONE_THREAD, min_blocks_per_mp=2)


class TestGpuFacts(unittest.TestCase):
    def test_shared_memory_is_the_targets(self):
        traced = []
        for arch in ("sm_80", "sm_86"):
            hook = lambda dsl, module, name: traced.append(str(module))  # noqa: E731
            cute.compile(two_blocks, options=f"--gpu-arch {arch}", trace_finalize_hooks=hook)
        self.assertIn(f"max_smem_per_mp = {164 * 1024}", traced[0])
        self.assertIn(f"max_smem_per_mp = {100 * 1024}", traced[1])


if __name__ == "__main__":
    unittest.main()
