"""Running the examples of a page of the manual, in order and in one directory, by the rules in contributing.md."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, run_python, sh

GUIDES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^(?:<!-- tested in (\S+) -->\n+)?```(\w*) ?(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+|Dockerfile|Makefile)\n")
_NEEDS = re.compile(r"# Needs .*\b(GPU|Docker)\b")


class Block(NamedTuple):
    tested_in: str
    language: str
    tag: str
    text: str


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall((ROOT / page).read_text())]


def run_examples(page, *, with_libraries=False):
    """Returns how many ran. Those tagged `libraries` run only with that flag, and the others only without it."""
    Path("examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    printed, count = None, 0
    for number, block in enumerate(blocks_of(page)):
        if block.tag == "output":
            if printed is not None:
                _compare(block.text, printed)
            continue
        printed = None
        if named := _FILE_NAME.match(block.text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(block.text)
        elif block.tested_in:
            assert page in (ROOT / block.tested_in).read_text(), f"{block.tested_in} does not read {page}"
        elif block.language in ("sh", "python") and not _NEEDS.match(block.text):
            if (block.tag == "libraries") != with_libraries:
                continue
            if block.language == "sh":
                done = sh("bash", "-e", "-c", block.text, check=False, PATH=path)
            else:
                Path(script := f"example_{number}.py").write_text(block.text)
                done = run_python(script, check=False, PATH=path)
            printed, count = done.stdout + done.stderr, count + 1
            assert bool(done.returncode) == (block.tag == "fails"), f"{block.text}\n{printed[-3000:]}"
    return count


def _compare(shown, printed):
    """Each line that the page shows must be in the output. `...` stands for anything, and blanks do not count."""
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        assert re.search(pattern, " ".join(printed.split())), f"{line!r} is not in:\n{printed[-3000:]}"
