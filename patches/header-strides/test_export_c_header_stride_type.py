"""The header of `export_to_c` declares strides as wide as the object reads them."""

import pathlib
import tempfile
import unittest

from cutlass import Float32, cute
from cutlass.base_dsl import common


@cute.kernel
def _nothing():
    pass


@cute.jit
def _launch(a):
    _nothing().launch(grid=(1, 1, 1), block=(32, 1, 1))


def _tensor(*widths):
    strides = (*(cute.sym_int(width) for width in widths), 1)
    return cute.runtime.make_fake_tensor(Float32, (8,) * len(strides), strides)


def _header(argument):
    with tempfile.TemporaryDirectory() as folder:
        cute.compile(_launch, argument).export_to_c(folder, "k", "k")
        return pathlib.Path(folder, "k.h").read_text()


class TestExportCHeaderStrideType(unittest.TestCase):
    def test_32_bit_strides(self):
        self.assertIn("int32_t dynamic_strides[2];", _header(_tensor(32, 32)))

    def test_64_bit_strides(self):
        self.assertIn("int64_t dynamic_strides[2];", _header(_tensor(64, 64)))

    def test_list_of_tensors(self):
        header = _header([_tensor(32), _tensor(32)])
        self.assertIn("int32_t dynamic_strides[1];", header)

    def test_mixed_widths_are_refused(self):
        with self.assertRaisesRegex(common.DSLRuntimeError, "strides"):
            _header(_tensor(32, 64))

    def test_list_of_mixed_widths_is_refused(self):
        with self.assertRaisesRegex(common.DSLRuntimeError, "Inconsistent"):
            _header([_tensor(32), _tensor(64)])


if __name__ == "__main__":
    unittest.main()
