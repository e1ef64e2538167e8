"""Each branch, laid over a copy of this install without the overlay, cures its fault and breaks nothing."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from make_branches import Checkout
from topics import all_topics

from harness import RELEASE, sh

pytestmark = [pytest.mark.once, pytest.mark.full]


class Install:
    def __init__(self, venv, repository):
        self.venv, self.repository = venv, repository

    def take(self, *branches):
        """Files that stay the same keep their bytecode."""
        self.repository.merge(branches)
        for source in self.repository.package.rglob("*.py"):
            target = self.venv.cutlass / source.relative_to(self.repository.package)
            if not target.exists() or target.read_bytes() != source.read_bytes():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(source.read_bytes())

    def run(self, *arguments, check=True):
        return sh(self.venv.python, *arguments, check=check, PYTHONDONTWRITEBYTECODE="", PYTHONPATH="")

    def results(self, *tests):
        """The outcomes and names of the tests in these files, as in "FAILED test_a.py::A::test_b"."""
        for test in tests:
            Path(test.name).write_bytes(test.read_bytes())
        printed = self.run("-m", "pytest", "-rA", "--tb=no", *(test.name for test in tests), check=False).stdout
        return set(re.findall(r"^([A-Z]+)\S*(?: .*?)?? (test_\S+)", printed, re.MULTILINE))


@pytest.fixture
def install(branched, request):
    branched.git("checkout", "stock")
    if (release := Checkout(branched.folder).release) != RELEASE:
        pytest.skip(f"the checkout runs on the binaries of {release}")
    venv = request.getfixturevalue("copy_of_venv")
    venv.remove_this_package()
    made = Install(venv, branched)
    made.take()
    return made


@pytest.fixture
def topics(branched):
    """Those that can run here."""
    made = [topic for topic in all_topics() if topic.name in branched.branches]
    return [topic for topic in made if find_spec("torch") or "import torch" not in topic.test.read_text()]


def test_each_test_fails_before_and_passes_after(install, branched, topics):
    before = install.results(*(topic.test for topic in topics))
    failing = {name.partition("::")[0] for outcome, name in before if outcome.endswith("FAILED")}
    assert failing == {topic.test.name for topic in topics}
    for topic in topics:
        install.take(branched.branches[topic.name])
        assert install.run(branched.tests / topic.test.name).stderr.endswith("\nOK\n")
    install.take(*branched.branches.values())
    assert {outcome for outcome, _ in install.results(*(topic.test for topic in topics))} == {"PASSED"}


def test_each_reproduction_prints_what_its_text_expects(install, branched, topics):
    def prints_the_expected(topic):
        code, expected = re.search(r"```python\n(.*# expected: (.*)\n)```", topic.text, re.DOTALL).groups()
        Path("reproduction.py").write_text(code)
        return expected in install.run("reproduction.py", check=False).stdout.splitlines()

    assert [topic.name for topic in topics if prints_the_expected(topic)] == []
    install.take(*branched.branches.values())
    assert [topic.name for topic in topics if not prints_the_expected(topic)] == []


def test_upstreams_own_tests_keep_their_results(checkout, install, branched):
    tests = sorted(branched.tests.glob("test_*.py"))
    before = install.results(*tests)
    assert "PASSED" in dict(before)
    install.take(*branched.branches.values())
    assert install.results(*tests) == before
