"""Accept debug{launch-check} again.

Symptom: With debug{launch-check}, a compile fails with 'Options were provided for inactive pipeline(s)'.

Cause: The option is taken for those of a pass pipeline named 'debug'.
"""

import unittest

from cutlass.base_dsl.compiler import CompileOptions

from fixes_support import ScratchTestCase


class TestLaunchCheck(ScratchTestCase):
    def test_checks_are_compiled_in(self):
        if not hasattr(CompileOptions, "debug_launch_check"):
            self.skipTest("this release has no such option")
        code = "print('launch_preflight_check' in str(compile_store('--gpu-arch sm_80 --enable-tvm-ffi').ir_module))"
        self.assertEqual(self.run_python(code, CUTE_DSL_COMPILER_OPT="debug{launch-check}").stdout, "True\n")


if __name__ == "__main__":
    unittest.main()
