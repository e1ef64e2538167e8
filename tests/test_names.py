"""A search for a file or a class of ours finds one thing."""

import ast
from collections import defaultdict

import pytest

from harness import ROOT

pytestmark = pytest.mark.once

FILES = sorted((ROOT / "python").rglob("*.py"))


def used_twice(names_in):
    places = defaultdict(list)
    for file in FILES:
        for name in names_in(file):
            places[name].append(str(file.relative_to(ROOT)))
    assert len(places) > 50
    return {name: files for name, files in places.items() if len(files) > 1}


def test_each_file_name_is_used_once():
    assert used_twice(lambda file: {file.name} - {"__init__.py", "__main__.py"}) == {}


def test_each_class_name_is_used_once():
    def classes_in(file):
        return [node.name for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.ClassDef)]

    assert used_twice(classes_in) == {}
