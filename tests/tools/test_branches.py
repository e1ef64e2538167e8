"""tools/make_branches.py: the branches that it makes, what it skips and what it refuses."""

import difflib
import os
import re
import shutil
import sys

import pytest
from make_branches import Checkout, layout_in
from topics import all_topics

from harness import RELEASE, ROOT, sh

pytestmark = pytest.mark.once
RUFF = shutil.which("ruff", path=os.pathsep.join([str(ROOT / ".venvs/tools/bin"), os.environ["PATH"]]))


def test_each_branch_is_one_small_commit_with_its_test_and_text(branched):
    assert "stale-libs" in branched.branches
    if branched.folder.name == "install" and RELEASE == "4.8.1":
        assert list(branched.branches) == [topic.name for topic in all_topics()]
    for topic in (topic for topic in all_topics() if topic.name in branched.branches):
        branch = branched.branches[topic.name]
        assert branched.git("log", "--format=%B", f"stock..{branch}") == topic.commit_message + "\n"
        assert (branched.folder / f".git/pull-requests/{topic.name}.md").read_text() == topic.text
        changes = branched.git("diff", "--numstat", "stock", branch, "--", "python").splitlines()
        assert 0 < sum(int(count) for line in changes for count in line.split()[:2]) <= 80
        added = branched.git("diff", "--name-only", "--diff-filter=A", "stock", branch)
        assert added == f"test/python/CuTeDSL/{topic.test.name}\n"
        assert not re.search(r"dsl.fixed|\b_fix", branched.git("show", "--format=%B", branch) + topic.text, re.I)
        branched.git("diff", "--check", "stock", branch)


def test_the_branches_merge_in_any_order(branched):
    branches = list(branched.branches.values())
    assert branched.merge(branches) == branched.merge(reversed(branches))


@pytest.mark.skipif(not RUFF, reason="needs ruff")
def test_the_formatter_finds_nothing_new(branched):
    def complaints():
        diff = sh(RUFF, "format", "--isolated", "--no-cache", "--diff", *files, check=False, cwd=branched.folder).stdout
        return [line for line in diff.splitlines() if re.match(r"[-+](?![-+]{2} )", line)]

    branched.merge(branched.branches.values())
    files = branched.git("diff", "--name-only", "stock").split()
    after = complaints()
    branched.git("checkout", "stock")
    assert [line for line in difflib.ndiff(complaints(), after) if line[0] == "+"] == []


def test_nothing_of_the_users_is_touched(small_repository):
    head = small_repository.git("rev-parse", "HEAD")
    assert small_repository.said()["argv"] == "made cutlass-dsl-fixed/argv"
    assert small_repository.git("status", "--porcelain", "--branch") == "## stock\n"
    small_repository.git("branch", "--force", "cutlass-dsl-fixed/argv")
    assert "exists" in small_repository.said()["argv"]
    assert small_repository.git("rev-parse", "HEAD", "cutlass-dsl-fixed/argv") == head * 2


def test_an_edited_text_outlives_the_remaking_of_its_branch(small_repository):
    text = small_repository.folder / ".git/pull-requests/argv.md"
    small_repository.make_branches()
    ours = text.read_text()
    for number in (1, 2):
        text.write_text(f"draft {number}")
        small_repository.git("branch", "--delete", "--force", "cutlass-dsl-fixed/argv")
        assert small_repository.said()["argv"].endswith(f"its earlier text is now argv.{number}.md")
    kept = {file.name: file.read_text() for file in text.parent.iterdir()}
    assert kept == {"argv.md": ours, "argv.1.md": "draft 1", "argv.2.md": "draft 2"}


def test_a_merged_topic_is_skipped(small_repository):
    small_repository.make_branches()
    small_repository.merge(["cutlass-dsl-fixed/argv"])
    small_repository.git("branch", "--delete", "cutlass-dsl-fixed/argv")
    assert small_repository.said()["argv"] == "skipped: the checkout has it already"
    shutil.rmtree(small_repository.tests)
    small_repository.commit()
    assert "skipped: the checkout has it already, or a cure of its own" in small_repository.said()["argv"]


def test_each_cure_is_recognised(branched):
    for topic in (topic for topic in all_topics() if topic.name in branched.branches):
        sign = layout_in(Checkout(branched.folder), topic).sign_of_a_cure
        assert sign.spans(branched.git("show", f"{branched.branches[topic.name]}:python/CuTeDSL/cutlass/{sign.file}"))


@pytest.mark.parametrize(
    ("pattern", "change", "reason"),
    [
        (r"parse_known_args", "parse", "its place is gone: base_dsl/dsl.py > BaseDSL.diagnostic"),
        (r".*parse_known_args.*\n", r"\g<0>\g<0>", "its place is ambiguous, with 2 matches"),
        (r"\bsys\b", "system", "its edit uses sys, which base_dsl/dsl.py does not define"),
        (r"\Z", "=======\n", "this Python cannot parse base_dsl/dsl.py, line"),
    ],
)
def test_nothing_is_guessed(small_repository, pattern, change, reason):
    file = small_repository.package / "base_dsl/dsl.py"
    file.write_text(re.sub(pattern, change, file.read_text()))
    small_repository.commit()
    said = small_repository.said()
    assert said["argv"].startswith(f"skipped: {reason}")
    assert said["stale-libs"] == "skipped: its place is gone: base_dsl/env_manager.py"
    assert small_repository.branches == {}


def test_the_release_decides_what_is_needed(small_repository):
    def move_to(release):
        (small_repository.package / "__init__.py").write_text(f'__version__ = "{release}"\n')
        small_repository.commit()

    move_to("4.9.0")
    assert small_repository.said()["and-or-once"] == "skipped: not needed on 4.9.0"
    move_to("4.5.2")
    assert "Check out 4.6.0 or later" in small_repository.make_branches(check=False).stderr


def test_a_dirty_or_wrong_checkout_is_refused(small_repository):
    (small_repository.folder / "notes").touch()
    reasons = {small_repository.folder: "uncommitted changes", "missing": "not a checkout", ROOT: "not a checkout"}
    for path, reason in reasons.items():
        done = sh(sys.executable, "-S", ROOT / "tools/make_branches.py", path, check=False)
        assert (done.returncode, reason in done.stderr) == (1, True)
    assert small_repository.branches == {}
