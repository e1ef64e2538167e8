"""The log names the lines of real kernels that a fix changes."""

import json
import re
from pathlib import Path

import pytest
from corpus import gate

pytestmark = pytest.mark.full


def test_the_signed_max_in_the_router_of_kimi_k3(tmp_path, monkeypatch):
    name = "vllm-kimi_moe_wide_route-sm100"
    monkeypatch.setenv("CUTLASS_DSL_FIXED_LOG", "1")
    gate.trace(tmp_path, f"^{name}$", fixed=True)
    output = json.loads((tmp_path / f"{name}.json").read_text())["output"]
    places = re.findall(r"(?m)^cutlass_dsl_fixed: (.*):(\d+): unsigned-operators .* in arith\.maxsi$", output)
    assert places, output
    for file, line in places:
        assert "kimi_k3" in file
        assert "max(" in Path(file).read_text().splitlines()[int(line) - 1]
