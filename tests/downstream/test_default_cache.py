"""Real programs under the cache as it is by default, and the manual's recipe for an image."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from corpus import cold_and_warm

from harness import cli, code_blocks, sh
from played_gpus import write_record

pytestmark = pytest.mark.full
SAMPLE = "^(quack-gemm_pingpong|quack-softmax|flash-causal)-sm90"


def test_a_sample_of_the_corpus_is_the_same_cold_and_warm(tmp_path):
    count, faults = cold_and_warm.differences(SAMPLE, tmp_path)
    assert (faults, count) == ([], 3)


def test_the_recipe_fills_an_image_for_two_archs():
    (program,) = [block for block in code_blocks("docs/serving.md", "python") if block.startswith("# bake.py")]
    Path("bake.py").write_text(program)
    recipe = code_blocks("docs/serving.md", "dockerfile")[0].replace("/opt/kernels", os.path.abspath("kernels"))
    recipe = recipe[recipe.index("ENV ") :]  # What comes before installs this package.
    bake = recipe[recipe.index("RUN ") : recipe.rindex("ENV ")]
    blackwell = f"CUTE_DSL_ARCH=sm_100a CUTLASS_DSL_FIXED_GPU={write_record('b.json', 'sm_100', 148)}"
    recipe = recipe.replace(bake, bake + re.sub(r"CUTLASS_DSL_FIXED_GPU=\S+", blackwell, bake))
    script = recipe.replace("ENV ", "export ").replace("RUN ", "")
    script += f"{blackwell} CUTLASS_DSL_FIXED_CACHE_ON_MISS=error python bake.py"
    sh("sh", "-ec", script, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    entries = json.loads(cli("cache", "list", "--json", CUTLASS_DSL_FIXED_CACHE_LAYERS="kernels").stdout)["entries"]
    assert sorted((each["arch"], each["layer"]) for each in entries) == [("sm_100a", True), ("sm_90a", True)]
