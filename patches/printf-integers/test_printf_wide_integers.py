"""`cute.printf` shows all 64 bits of an integer."""

import subprocess
import sys
import unittest

from cutlass import Int32, Int64, cute


@cute.jit
def _print_all(wide: Int64, narrow: Int32):
    cute.printf("%d %x %12i %d", wide, wide, wide, narrow)
    cute.printf("100%% %lld %d", wide, -6_000_000_000)
    cute.printf(6_000_000_000, 7)


class TestPrintfWideIntegers(unittest.TestCase):
    def test_nothing_is_cut(self):
        printed = subprocess.check_output([sys.executable, __file__, "print"])
        expected = [
            b"6000000000 165a0bc00   6000000000 -3",
            b"100% 6000000000 -6000000000",
            b"6000000000, 7",
        ]
        self.assertEqual(printed.splitlines(), expected)


if __name__ == "__main__":
    if sys.argv[1:] == ["print"]:
        _print_all(6_000_000_000, -3)
    else:
        unittest.main()
