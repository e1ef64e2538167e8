"""Under torch.compile, from_dlpack breaks the graph and gets the real tensor."""

import unittest

import torch
from cutlass import Int32, cute


@cute.jit
def _set_first(t: cute.Tensor, n: Int32):
    t[0] = n


def _model(x):
    doubled = x * 2
    _set_first(cute.runtime.from_dlpack(doubled), 7)
    return doubled + 1


class TestFromDlpackTorchCompile(unittest.TestCase):
    def test_the_model_sees_the_write(self):
        model = torch.compile(_model, backend="eager")
        self.assertEqual(model(torch.ones(2, dtype=torch.int32)).tolist(), [8, 3])


if __name__ == "__main__":
    unittest.main()
