"""The examples in the guides that need PyTorch or a library of kernels."""

import pytest

from guides import GUIDES, blocks_of, run_examples

pytestmark = pytest.mark.full


@pytest.mark.parametrize("page", [page for page in GUIDES if any(each.tag == "libraries" for each in blocks_of(page))])
def test_examples(page):
    assert run_examples(page, with_libraries=True)
