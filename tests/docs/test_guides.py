"""The examples in the README and the guides do what their pages say."""

import pytest

from guides import GUIDES, blocks_of, run_examples

pytestmark = [pytest.mark.full, pytest.mark.once]


@pytest.mark.parametrize("page", GUIDES)
def test_examples(page):
    assert run_examples(page) or any(block.tested_in for block in blocks_of(page))
