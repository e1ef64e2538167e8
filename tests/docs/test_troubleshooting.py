"""Readers search the troubleshooting page for the text of a message, so it must quote what the code says."""

import ast
import re

import pytest

from harness import ROOT

pytestmark = pytest.mark.once

# From NVIDIA's DSL, CUDA, Python or the shell.
NOT_OURS = {"CUDA Error Code: 20032", "cudaErrorInsufficientDriver", "cudaErrorNoDevice", "Illegal instruction"}
NOT_OURS |= {"cudaErrorNoKernelImageForDevice"}


def test_each_quoted_message_is_in_the_source():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    entries = re.findall(r"^(?:-|###) ((?:`[^`]+`(?:, | for )?)+)", page, re.MULTILINE)
    quotes = {quote for entry in entries for quote in re.findall(r"`([^`]+)`", entry)}
    assert quotes > NOT_OURS
    nodes = (node for path in ROOT.glob("python/**/*.py") for node in ast.walk(ast.parse(path.read_text())))
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    source = " ".join(" ".join(texts).split())
    assert [each for each in quotes - NOT_OURS if not all(part in source for part in each.split(" ... "))] == []
