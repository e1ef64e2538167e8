"""The wrapper of `export_to_c` passes each element of a tuple that the object reads."""

import pathlib
import re
import tempfile
import unittest

from cutlass import Int32, cute


@cute.kernel
def _show(a, b):
    cute.printf("{} {}", a, b)


@cute.jit
def _takes_tuple(sizes: tuple):
    _show(sizes[0], sizes[1]).launch(grid=(1, 1, 1), block=(1, 1, 1))


@cute.jit
def _takes_shape(sizes: cute.Shape):
    _show(sizes[0], sizes[1]).launch(grid=(1, 1, 1), block=(1, 1, 1))


def _passed(function, sizes):
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(function, sizes).export_to_c(folder, "k", "k")
        header = pathlib.Path(folder, "k.h").read_text()
    return re.findall(r"&(sizes\[\d\])", header)


class TestExportCHeaderIntTuple(unittest.TestCase):
    def test_python_ints_are_passed(self):
        self.assertEqual(_passed(_takes_tuple, (3, 5)), ["sizes[0]", "sizes[1]"])

    def test_python_int_beside_a_dsl_int(self):
        self.assertEqual(_passed(_takes_tuple, (3, Int32(5))), ["sizes[0]", "sizes[1]"])

    def test_python_ints_of_a_shape_stay_static(self):
        self.assertEqual(_passed(_takes_shape, (3, Int32(5))), ["sizes[0]"])


if __name__ == "__main__":
    unittest.main()
