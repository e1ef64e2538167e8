"""Keep a compile's options to that compile.

Symptom: After a failed compile, the next call of a @cute.jit function gets its options. Options from the environment
pile up from one compile to the next.

Cause: The options are stored on the DSL before the block that cleans up, and cute.compile's own are changed in place.
"""

import unittest

from cutlass import cute
from cutlass.cutlass_dsl import CuTeDSL

from fixes_support import host_only


class TestOptionLeaks(unittest.TestCase):
    def test_a_missing_argument(self):
        with self.assertRaisesRegex(Exception, "host_only"):
            cute.compile(host_only, options="--gpu-arch sm_89")
        self.assertEqual(CuTeDSL._get_dsl().compile_options.gpu_arch, "")


if __name__ == "__main__":
    unittest.main()
