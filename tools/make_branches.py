"""Make a branch for each fix in a checkout of NVIDIA/cutlass, with its commit and a pull-request text.

The branches start at HEAD. The working tree and existing branches stay as they are, and nothing is pushed.
"""

import argparse
import ast
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import series
from series import FIXES, PACKAGE, TESTS, Fix


class RefusedError(Exception):
    pass


class Checkout:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.path = Path(self.git("rev-parse", "--show-toplevel").strip())
            self.head = self.git("rev-parse", "HEAD").strip()
            package, header = (
                self.read(self.head, f"{PACKAGE}/__init__.py"),
                self.read(self.head, "include/cutlass/version.h"),
            )
        except RefusedError as error:
            raise RefusedError(f"{path} is not a checkout of NVIDIA/cutlass with the CuTe DSL ({error})") from None
        if changes := self.git("status", "--porcelain"):
            raise RefusedError(f"{path} has uncommitted changes. Commit or stash them first:\n{changes.rstrip()}")
        # In the repository the package's own version is usually a placeholder.
        stated = re.search(r'^__version__ = "(\d[^"]*)"', package, re.MULTILINE)
        numbers = re.findall(r"#define CUTLASS_(?:MAJOR|MINOR|PATCH) +(\d+)", header)
        self.release = stated[1] if stated else ".".join(numbers)
        if not series.known_as(self.release):
            raise RefusedError(f"{path} is at release {self.release!r}. Check out {series.RELEASES[0]} or later.")

    def git(self, *arguments: str, given: str = "", **variables: str) -> str:
        command = ["git", "-C", str(self.path), *arguments]
        done = subprocess.run(command, input=given.encode(), capture_output=True, env={**os.environ, **variables})
        if done.returncode:
            raise RefusedError(done.stderr.decode(errors="replace").strip())
        return done.stdout.decode()

    def read(self, commit: str, path: str) -> str:
        return self.git("cat-file", "blob", f"{commit}:{path}")

    def commit(self, parent: str, files: dict[str, str], message: str) -> str:
        """Through an index of its own, so that the user's is not touched."""
        with tempfile.TemporaryDirectory() as folder:
            index = os.path.join(folder, "index")
            self.git("read-tree", parent, GIT_INDEX_FILE=index)
            for path, text in files.items():
                mode = self.git("ls-tree", parent, "--", path)[:6] or "100644"
                blob = self.git("hash-object", "-w", "--stdin", given=text).strip()
                self.git("update-index", "--add", "--cacheinfo", mode, blob, path, GIT_INDEX_FILE=index)
            tree = self.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).strip()
        return self.git("commit-tree", tree, "-p", parent, given=message).strip()


def decorated(source: str, decorators: dict[str, str], import_line: str) -> str:
    """`source` with each decorator right above the `def` of its qualified name, and the import with the others."""
    tree, lines = ast.parse(source), source.split("\n")
    insertions = []
    for qualified_name, decorator in decorators.items():
        node: Any = tree
        for name in qualified_name.split("."):
            node = next((each for each in reversed(node.body) if getattr(each, "name", None) == name), None)
            if node is None:
                raise LookupError(qualified_name)
        insertions.append((node.lineno - 1, f"{' ' * node.col_offset}@{decorator}"))
    first_use = min(line for line, _ in insertions)
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom) and each.lineno <= first_use]
    insertions.insert(0, (imports[-1].end_lineno if imports else 0, import_line))
    for line, text in reversed(sorted(insertions, key=lambda insertion: insertion[0])):
        lines.insert(line, text)
    return "\n".join(lines)


def _commit_fix(checkout: Checkout, parent: str, fix: Fix) -> str:
    for needed in (each for each in FIXES if each.name in fix.needs):
        parent = _commit_fix(checkout, parent, needed)
    files = series.helper_files([fix]) | series.own_files(fix)
    targets = fix.targets_on(checkout.release)
    for path in dict.fromkeys(map(series.upstream_path, targets)):
        decorators = {
            each.name: series.decorator_of(fix, each) for each in targets if series.upstream_path(each) == path
        }
        if not checkout.git("ls-tree", parent, "--", path):
            raise LookupError(path)
        files[path] = decorated(checkout.read(parent, path), decorators, series.import_line(fix))
    return checkout.commit(parent, files, "\n\n".join([_title(fix), *series.paragraphs(fix)]) + "\n")


def _title(fix: Fix) -> str:
    return f"[CuTeDSL] {fix.subject}"


def _pull_request(fix: Fix, release: str) -> str:
    names = ", ".join(f"`{target.name}`" for target in fix.targets_on(release))
    return "\n\n".join(
        [
            f"# {_title(fix)}",
            *series.paragraphs(fix),
            f"Change: `cutlass/_fixes/{fix.module}.py` decorates {names}.",
            f"Test: `{TESTS}/test_fix_{fix.module}.py` fails before this change and passes after. It needs no GPU.",
            f"Affected releases: {' '.join(fix.releases)}." + f" See {series.bug_url(fix)}." * bool(fix.bug) + "\n",
        ]
    )


def _make_branch(checkout: Checkout, fix: Fix, texts: Path) -> str:
    """Returns what to tell the user."""
    branch, targets = f"cutlass-dsl-fixed/{fix.name}", fix.targets_on(checkout.release)
    if not targets:
        return f"skipped: not needed on {checkout.release}"
    if any(target.is_step for target in targets):
        return "skipped: its place is not in the repository; see patches/README.md"
    if checkout.git("ls-tree", checkout.head, "--", f"{PACKAGE}/_fixes/{fix.module}.py"):
        return "skipped: the checkout has it already"
    if checkout.git("branch", "--list", branch):
        return f"skipped: the branch {branch} exists, and was left as it is"
    try:
        commit = _commit_fix(checkout, checkout.head, fix)
    except LookupError as missing:
        return f"skipped: the checkout has no {missing.args[0]}"
    texts.mkdir(parents=True, exist_ok=True)
    (texts / f"{fix.name}.md").write_text(_pull_request(fix, checkout.release), "utf-8")
    checkout.git("branch", branch, commit)
    return f"made {branch}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a clean checkout of NVIDIA/cutlass")
    try:
        checkout = Checkout(parser.parse_args().checkout.expanduser())
        texts = Path(checkout.git("rev-parse", "--absolute-git-dir").strip(), "pull-requests")
        for fix in FIXES:
            print(f"{fix.name}: {_make_branch(checkout, fix, texts)}")
    except RefusedError as error:
        sys.exit(f"error: {error}")
    print(f"The pull-request texts are in {texts}")


if __name__ == "__main__":
    main()
