"""The manual's specs for real libraries build with no GPU."""

from pathlib import Path

import pytest

from harness import code_blocks
from specs import build

pytestmark = pytest.mark.full
# With what the header must say: strict checks hold a call to the sizes that the library itself ties, and to no others.
LIBRARIES = {
    "quack": ["mO.dynamic_shapes[0] must be equal to mX.dynamic_shapes[0]"] * 2,
    "flash_attn": [
        "mdQ.dynamic_shapes[0] must be equal to mdQaccum.dynamic_shapes[0]",
        "mdQ.dynamic_shapes[2] must be equal to mdQaccum.dynamic_shapes[1]",
    ],
    "flashinfer": ["mX.dynamic_shapes[0] must be equal to mY.dynamic_shapes[0]"],
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_manuals_spec(library):
    (spec,) = [block for block in code_blocks("docs/exporting.md", "python") if f"from {library}." in block]
    Path("spec.py").write_text(spec)
    build(archs="90a", CUDA_VISIBLE_DEVICES="")
    ties = [line.strip(" *") for line in Path("out/demo.h").read_text().splitlines() if "equal to" in line]
    assert ties == LIBRARIES[library]
    assert b"-arch sm_90a " in Path("out/libdemo.a").read_bytes()
