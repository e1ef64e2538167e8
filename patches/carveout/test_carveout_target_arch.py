"""The carve-out for `min_blocks_per_mp` follows the target, whatever GPU is present."""

import re
import unittest

from cutlass import Int32, cute


@cute.kernel
def _greet():
    cute.printf("hello")


@cute.jit
def _two_blocks(n: Int32):
    _greet().launch(grid=(n, 1, 1), block=(32, 1, 1), smem=40000, min_blocks_per_mp=2)


def _smem_per_mp(arch):
    traced = []
    cute.compile(
        _two_blocks,
        16,
        options=f"--gpu-arch {arch}",
        trace_finalize_hooks=lambda dsl, module, name: traced.append(str(module)),
    )
    return int(re.search(r"smem\.max_smem_per_mp = (\d+)", traced[0])[1])


class TestCarveoutTargetArch(unittest.TestCase):
    def test_each_target_gets_its_own_capacity(self):
        for arch, kilobytes in {"sm_80": 164, "sm_86": 100, "sm_90a": 228}.items():
            with self.subTest(arch):
                self.assertEqual(_smem_per_mp(arch), kilobytes * 1024)


if __name__ == "__main__":
    unittest.main()
