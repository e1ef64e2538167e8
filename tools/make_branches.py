"""Make a branch for each topic under patches/ that a checkout of NVIDIA/cutlass needs, and its pull-request text.

The branches start at HEAD. The working tree and existing branches stay as they are, and nothing is pushed.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from edits import edited
from places import NoPlaceError, Place
from topics import Layout, Topic, all_topics

from cutlass_dsl_fixed.overlay.catalogue import fixes
from cutlass_dsl_fixed.wheels.releases import RELEASES, known_as

PACKAGE = "python/CuTeDSL/cutlass"
TESTS = "test/python/CuTeDSL"


class RefusedError(Exception):
    pass


class Checkout:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.path = Path(self.git("rev-parse", "--show-toplevel").strip())
            self.head = self.git("rev-parse", "HEAD").strip()
            self.release = self._read_release()
        except RefusedError as error:
            raise RefusedError(f"{path} is not a checkout of NVIDIA/cutlass with the CuTe DSL ({error})") from None
        if changes := self.git("status", "--porcelain"):
            raise RefusedError(f"{path} has uncommitted changes. Commit or stash them first:\n{changes.rstrip()}")
        if not known_as(self.release):
            raise RefusedError(f"{path} is at release {self.release!r}. Check out {RELEASES[0]} or later.")

    def _read_release(self) -> str:
        if stated := re.search(r'^__version__ = "(\d[^"]*)"', self.read(f"{PACKAGE}/__init__.py"), re.MULTILINE):
            return stated[1]
        # In the repository the package's own version is usually a placeholder.
        header = self.read("include/cutlass/version.h")
        return ".".join(re.findall(r"#define CUTLASS_(?:MAJOR|MINOR|PATCH) +(\d+)", header))

    def git(self, *arguments: str, given: str = "", **variables: str) -> str:
        command = ["git", "-C", str(self.path), *arguments]
        done = subprocess.run(command, input=given.encode(), capture_output=True, env={**os.environ, **variables})
        if done.returncode:
            raise RefusedError(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode()

    def has(self, path: str) -> bool:
        return bool(self.git("ls-tree", self.head, "--", path))

    def read(self, path: str) -> str:
        return self.git("cat-file", "blob", f"{self.head}:{path}")

    def commit(self, files: dict[str, str], message: str) -> str:
        """Through an index of its own, so that the user's is not touched."""
        with tempfile.TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            self.git("read-tree", self.head, GIT_INDEX_FILE=index)
            for path, text in files.items():
                mode = self.git("ls-tree", self.head, "--", path)[:6] or "100644"
                blob = self.git("hash-object", "-w", "--stdin", given=text).strip()
                self.git("update-index", "--add", "--cacheinfo", mode, blob, path, GIT_INDEX_FILE=index)
            tree = self.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).strip()
        return self.git("commit-tree", tree, "-p", self.head, given=message).strip()


def layout_in(checkout: Checkout, topic: Topic) -> Layout:
    """The one whose definition the checkout has. Failing that the first, which then gives the reason for skipping."""
    for layout in topic.layouts:
        sign, path = layout.sign_of_a_cure, f"{PACKAGE}/{layout.sign_of_a_cure.file}"
        if checkout.has(path) and Place(sign.file, sign.name).spans(checkout.read(path)):
            return layout
    return topic.layouts[0]


def _changed_files(checkout: Checkout, topic: Topic) -> dict[str, str]:
    """By their paths in the checkout."""
    cure, edits = layout_in(checkout, topic)
    sources = {}
    for file in dict.fromkeys(edit.place.file for edit in edits):
        if not checkout.has(f"{PACKAGE}/{file}"):
            raise NoPlaceError(f"its place is gone: {file}")
        sources[file] = checkout.read(f"{PACKAGE}/{file}")
    if cure.spans(sources[cure.file]):
        raise NoPlaceError(f"the checkout has it already, or a cure of its own: {cure}")
    files = {
        f"{PACKAGE}/{file}": edited(source, [edit for edit in edits if edit.place.file == file])
        for file, source in sources.items()
    }
    # Upstream's tests start with the same licence header as its sources.
    header = "".join(itertools.takewhile(lambda line: line[0] == "#", sources[cure.file].splitlines(keepends=True)))
    return files | {f"{TESTS}/{topic.test.name}": f"{header}\n{topic.test.read_text('utf-8')}".lstrip()}


def _write_text(file: Path, text: str) -> str:
    """The user may have edited an earlier run's text, so that one is set aside. Returns what to tell them."""
    note = ""
    if file.exists() and file.read_bytes() != text.encode():
        names = (file.with_suffix(f".{number}.md") for number in itertools.count(1))
        note = f"; its earlier text is now {file.rename(next(name for name in names if not name.exists())).name}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return note


def _make_branch(checkout: Checkout, topic: Topic, texts: Path) -> str:
    """Returns what to tell the user."""
    branch = f"cutlass-dsl-fixed/{topic.name}"
    if not any(fix.targets_on(checkout.release) for fix in fixes() if fix.name in topic.fixes):
        return f"skipped: not needed on {checkout.release}"
    if checkout.has(f"{TESTS}/{topic.test.name}"):
        return "skipped: the checkout has it already"
    if checkout.git("branch", "--list", branch):
        return f"skipped: the branch {branch} exists, and was left as it is"
    try:
        commit = checkout.commit(_changed_files(checkout, topic), topic.commit_message)
    except NoPlaceError as reason:
        return f"skipped: {reason}"
    note = _write_text(texts / f"{topic.name}.md", topic.text)
    checkout.git("branch", branch, commit)
    return f"made {branch}{note}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a clean checkout of NVIDIA/cutlass")
    try:
        checkout = Checkout(parser.parse_args().checkout.expanduser())
        texts = Path(checkout.git("rev-parse", "--absolute-git-dir").strip(), "pull-requests")
        for topic in all_topics():
            print(f"{topic.name}: {_make_branch(checkout, topic, texts)}")
    except (RefusedError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"The pull-request texts are in {texts}")


if __name__ == "__main__":
    main()
