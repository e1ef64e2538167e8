"""The pull requests under patches/. Each folder holds an edit, a test and a text."""

import re
import runpy
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from edits import Edit
from places import Place

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))  # So that the tools work with nothing installed.


class Layout(NamedTuple):
    """The change, for the releases that have the code in one place."""

    sign_of_a_cure: Place
    edits: list[Edit]


class Topic:
    def __init__(self, folder: Path) -> None:
        declared = runpy.run_path(str(folder / "edit.py"))
        self.name = folder.name
        self.fixes: list[str] = declared["FIXES"]
        layouts = [(declared["SIGN_OF_A_CURE"], declared["EDITS"]), *declared.get("MOVED", ())]
        self.layouts = [Layout(*each) for each in layouts]
        (self.test,) = folder.glob("test_*.py")
        self.text = (folder / "pull-request.md").read_text("utf-8")

    @property
    def sections(self) -> dict[str, str]:
        parts = re.split(r"^## (.*)\n", self.text, flags=re.MULTILINE)
        return dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))

    @property
    def commit_message(self) -> str:
        subject = self.text.partition("\n")[0].removeprefix("# ")
        body = [each for name in ("Symptom", "Cause", "Change") for each in self.sections[name].split("\n\n")]
        wrapped = (textwrap.fill(each, 72, break_long_words=False, break_on_hyphens=False) for each in body)
        return "\n\n".join([subject, *wrapped]) + "\n"


def all_topics() -> list[Topic]:
    return [Topic(edit.parent) for edit in sorted(ROOT.glob("patches/*/edit.py"))]


def topics_by_fix() -> dict[str, list[str]]:
    """For each fix that has any, the folders under patches/ that stand for it."""
    found: dict[str, list[str]] = {}
    for topic in all_topics():
        for fix in topic.fixes:
            found.setdefault(fix, []).append(topic.name)
    return found
