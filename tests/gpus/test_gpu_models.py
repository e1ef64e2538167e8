"""GPU files named by their model."""

import json
import re
from pathlib import Path

import pytest

from cutlass_dsl_fixed.gpus import gpu_models
from cutlass_dsl_fixed.gpus.arch_table import attributes_of
from cutlass_dsl_fixed.gpus.gpu_records import CLUSTERS, MEMORY, UnknownGpuError, read_named_files
from played_gpus import write_record

pytestmark = pytest.mark.once


@pytest.fixture
def named(monkeypatch):
    def read(text):
        monkeypatch.setenv("CUTLASS_DSL_FIXED_GPU", text)
        return [*read_named_files().values()]

    return read


def test_a_model_is_found_as_people_spell_it_unless_a_file_has_its_name(named, monkeypatch):
    Path("models").mkdir()
    monkeypatch.setattr(gpu_models, "DIRECTORY", str(Path("models").resolve()))
    Path(write_record("NVIDIA Toy 80GB.json", "sm_90", 10)).rename("models/toy-sxm.json")
    write_record("models/other.json", "sm_100", 20)

    def counts(text):
        return [record.facts["MULTIPROCESSOR_COUNT"] for record in named(text)]

    for spelling in ("toy-sxm", "TOY-SXM", "Toy_SXM", ' "toy sxm"\r', "NVIDIA Toy 80GB", "toy-80gb"):
        assert counts(spelling) == [10]
    assert counts("toy-sxm:other:TOY-SXM") == [10, 20]
    with pytest.raises(UnknownGpuError, match=r"names toy, .* no known model .*: other, toy-sxm\)"):
        named("toy")
    with pytest.raises(UnknownGpuError, match=r"is missing\."):
        named("./toy-sxm")
    write_record("toy-sxm", "sm_90", 30)
    Path("other").mkdir()
    assert counts("toy-sxm:other") == [30, 20]


def test_each_shipped_file_is_a_whole_record_of_a_real_gpu(named):
    assert gpu_models.files(), f"{gpu_models.DIRECTORY} holds no GPU file"
    for model, path in gpu_models.files().items():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", model)
        (record,) = named(model.upper())
        assert named(record.name) == [record]
        assert record.facts == json.loads(Path(path).read_text())["facts"]
        assert model.split("-")[0] in record.name.lower().split()
        assert attributes_of(record.arch).items() <= record.facts.items()
        assert {MEMORY, "L2_CACHE_SIZE", "MULTIPROCESSOR_COUNT", f"{CLUSTERS}1"} <= record.facts.keys()
