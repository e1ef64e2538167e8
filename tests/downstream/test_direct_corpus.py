"""Nearly every real kernel skips its trace in a second process."""

import pytest
from corpus import direct_hits

pytestmark = pytest.mark.full
MUST_HIT = ("quack-gemm", "flash-score_mod", "flash-paged", "flashinfer-rmsnorm", "cudnn-")


def test_most_of_the_corpus_hits_directly_and_gives_the_same_programs(tmp_path):
    compiles, faults = direct_hits.outcomes("", tmp_path)
    traced = {name: reasons for name, outcome, reasons in compiles if outcome != "direct"}
    programs = {name for name, _, _ in compiles}
    assert faults == []
    assert len(programs) > 150
    assert len(traced) <= 0.05 * len(programs), traced
    assert [name for name in traced if name.startswith(MUST_HIT)] == [], traced
