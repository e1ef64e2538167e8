"""Repositories like upstream's, in which tools/make_branches.py has run."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import INSTALLATION, ROOT, sh

sys.path.append(str(ROOT / "tools"))

PACKAGE, TESTS = "python/CuTeDSL/cutlass", "test/python/CuTeDSL"
IDENTITY = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}


class Repository:
    """Its first commit, the branch `stock`, holds copies of `sources`, by their paths in it."""

    def __init__(self, folder, sources):
        self.folder, self.package, self.tests = folder, folder / PACKAGE, folder / TESTS
        (folder / "include/cutlass").mkdir(parents=True)
        (folder / "include/cutlass/version.h").touch()
        for path, source in sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            if os.path.isdir(source):
                shutil.copytree(source, folder / path, ignore=shutil.ignore_patterns("_mlir", "__pycache__"))
            else:
                shutil.copy(source, folder / path)
        self.git("init", "--initial-branch=stock")
        self.commit()

    def git(self, *arguments):
        return sh("git", *arguments, cwd=self.folder, **IDENTITY).stdout

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--message=Change")

    def make_branches(self, **options):
        """With a Python that has nothing installed."""
        tool = ROOT / "tools/make_branches.py"
        return sh(sys.executable, "-S", tool, self.folder, **options, **IDENTITY, PYTHONPATH="")

    def said(self):
        """What a run of the tool says of each topic."""
        return dict(line.split(": ", 1) for line in self.make_branches().stdout.splitlines()[:-1])

    @property
    def branches(self):
        """By topic."""
        names = self.git("branch", "--list", "--format=%(refname:short)", "cutlass-dsl-fixed/*").split()
        return {name.partition("/")[2]: name for name in names}

    def merge(self, branches):
        """One after another into `stock`, which stays where it is. Returns the tree."""
        self.git("checkout", "--detach", "stock")
        for branch in branches:
            self.git("merge", "--no-edit", branch)
        return self.git("rev-parse", "HEAD^{tree}")


def _checkout():
    if not (path := os.environ.get("UPSTREAM_CHECKOUT")):
        return None
    return Path(ROOT, os.path.expanduser(path))


@pytest.fixture(scope="session")
def checkout():
    return _checkout() or pytest.skip("needs UPSTREAM_CHECKOUT, the path of a checkout of NVIDIA/cutlass")


@pytest.fixture(scope="session", params=["install", "checkout"])
def branched(request, tmp_path_factory):
    """A copy of this install, or of the checkout, with its branches. Either has the checkout's tests."""
    sources = {PACKAGE: INSTALLATION.package}
    if request.param == "checkout":
        checkout = request.getfixturevalue("checkout")
        sources = {path: checkout / path for path in (PACKAGE, "include/cutlass/version.h")}
    if _checkout():
        sources[TESTS] = _checkout() / TESTS
    repository = Repository(tmp_path_factory.mktemp("upstream") / request.param, sources)
    repository.make_branches()
    assert repository.branches  # Tests loop over them.
    return repository


@pytest.fixture
def small_repository(tmp_path):
    """Of this install, only the file that the topic `argv` edits."""
    files = ("__init__.py", "base_dsl/dsl.py")
    return Repository(tmp_path / "a repository", {f"{PACKAGE}/{f}": Path(INSTALLATION.package, f) for f in files})
