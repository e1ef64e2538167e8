"""The folders under patches/ are complete, and hold no line of NVIDIA's."""

import re
from pathlib import Path

import pytest
from topics import all_topics, topics_by_fix

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import INSTALLATION, ROOT

# Too short to be anyone's, or the only way to say it.
TRIVIAL = re.compile(r'.{0,15}|import \w+( as np)?|if __name__ == "__main__":|def setUp\(self\):|@cute\.\w+')


@pytest.mark.once
def test_each_topic_stands_for_fixes_that_exist():
    assert all(topic.fixes for topic in all_topics())
    assert set(topics_by_fix()) <= {fix.name for fix in fixes()}
    assert topics_by_fix()["header-layout"] == ["header-int-tuples", "header-strides"]


@pytest.mark.once
def test_each_text_is_complete_and_listed():
    listed = re.findall(r"^\| \[`(.*)`\]\(\1/pull-request.md\)", (ROOT / "patches/README.md").read_text(), re.M)
    assert sorted(listed) == [topic.name for topic in all_topics()]
    for topic in all_topics():
        assert re.match(r"# \[CuTeDSL\] .{10,62}\n", topic.text)
        assert list(topic.sections) == ["Symptom", "Reproduction", "Cause", "Change", "Test", "Reports"]
        assert topic.test.name in topic.sections["Test"]


def lines_shared_with(*folders):
    def lines(files):
        return {line.strip() for file in files for line in file.read_text("utf-8").splitlines()}

    ours = lines([*ROOT.glob("patches/*/*.py"), *ROOT.glob("patches/**/*.md")])
    theirs = lines(file for folder in folders for file in Path(folder).rglob("*.py"))
    assert len(theirs) > 10_000
    return sorted(line for line in ours & theirs if not TRIVIAL.fullmatch(line))


def test_no_line_is_the_installed_releases():
    assert lines_shared_with(INSTALLATION.package) == []


@pytest.mark.once
def test_no_line_is_the_checkouts(checkout):
    assert lines_shared_with(checkout / "python/CuTeDSL", checkout / "test/python/CuTeDSL") == []
