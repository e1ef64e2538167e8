"""Honour every option, however it is given.

Symptom: An option object given as options= is dropped in silence, and so is cute.compile[...] beside a string or
before a second pair of brackets.

Cause: The compile takes the string if there is one, and otherwise the last brackets.
"""

import unittest

from cutlass import cute

from fixes_support import host_only


class TestOptions(unittest.TestCase):
    def test_brackets_objects_and_strings_add_up(self):
        seen = []

        def note(dsl, module, name):
            seen.append((dsl.compile_options.gpu_arch, dsl.compile_options.generate_line_info))

        for_ada = cute.compile[cute.GPUArch("sm_89")]
        for_ada(host_only, 1, options=cute.GenerateLineInfo, trace_finalize_hooks=note)
        for_ada(host_only, 1, options="--generate-line-info", trace_finalize_hooks=note)
        for_ada[cute.GenerateLineInfo](host_only, 1, trace_finalize_hooks=note)
        self.assertEqual(seen, [("sm_89", True)] * 3)


if __name__ == "__main__":
    unittest.main()
