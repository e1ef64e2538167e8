"""A view of an unsigned tensor keeps the tensor's element type."""

import unittest

import numpy as np
from cutlass import Boolean, Constexpr, Int32, cute


@cute.jit
def _read(out: cute.Tensor, source: cute.Tensor, view: Constexpr):
    out[0] = Int32(view(source)[0])


def _first_element_of(view):
    out, source = np.zeros(1, np.int32), np.array([200, 201], np.uint8)
    _read(cute.runtime.from_dlpack(out), cute.runtime.from_dlpack(source), view)
    return out[0]


class TestUnsignedViews(unittest.TestCase):
    def test_domain_offset(self):
        self.assertEqual(_first_element_of(lambda t: cute.domain_offset((1,), t)), 201)

    def test_composition(self):
        self.assertEqual(_first_element_of(lambda t: cute.composition(t, (2,))), 200)

    def test_flatten(self):
        self.assertEqual(_first_element_of(cute.flatten), 200)

    def test_append_ones(self):
        self.assertEqual(_first_element_of(lambda t: cute.append_ones(t, 2)), 200)

    def test_prepend_ones(self):
        self.assertEqual(_first_element_of(lambda t: cute.prepend_ones(t, 2)), 200)

    def test_boolean_elements(self):
        seen = []

        @cute.jit
        def record(t: cute.Tensor):
            seen.append(cute.domain_offset((1,), t).element_type)

        cute.compile(record, cute.runtime.from_dlpack(np.zeros(2, np.bool_)))
        self.assertEqual(seen, [Boolean])


if __name__ == "__main__":
    unittest.main()
