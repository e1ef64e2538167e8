"""Real programs under the cache as it is by default, and the manual's recipe for an image."""

import json
import os
import sys
from pathlib import Path

import pytest
from corpus import cold_and_warm

from harness import cli, code_blocks, sh

pytestmark = pytest.mark.full
SAMPLE = (
    "^(quack-(gemm_pingpong|softmax|topk)|flash-(forward|backward)|flashinfer-rmsnorm|cudnn-rmsnorm).*sm90|cudnn-rms"
)


def test_a_sample_of_the_corpus_is_the_same_cold_and_warm(tmp_path):
    count, faults = cold_and_warm.differences(SAMPLE, tmp_path)
    assert (faults, count >= 4) == ([], True)


def test_the_recipe_fills_an_image_for_two_archs():
    Path("compile_my_kernels.py").write_text(
        "from cutlass import BFloat16\nfrom quack.softmax import Softmax\nSoftmax.compile(BFloat16, BFloat16, 1024)\n"
    )
    recipe = code_blocks("docs/cache.md", "dockerfile")[0].replace("/opt/kernels", os.path.abspath("kernels"))
    script = recipe.replace("ENV ", "export ").replace("RUN ", "")
    script += "CUTE_DSL_ARCH=sm_100a QUACK_ARCH=sm_100a CUTLASS_DSL_FIXED_CACHE_ON_MISS=error python *.py"
    sh("sh", "-ec", script, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    entries = json.loads(cli("cache", "list", "--json", CUTLASS_DSL_FIXED_CACHE_LAYERS="kernels").stdout)["entries"]
    assert sorted((each["arch"], each["layer"]) for each in entries) == [("sm_100a", True), ("sm_90a", True)]
