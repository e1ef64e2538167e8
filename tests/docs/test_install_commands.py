"""The pages' pip and uv commands, run as they stand in throw-away environments. These reach the package index."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from guides import blocks_of
from harness import ROOT, Venv, sh

pytestmark = [pytest.mark.full, pytest.mark.once]

PINNED = "nvidia-cutlass-dsl[cu13]==4.8.0"
IS_FIXED = "import sys, cutlass; print(cutlass.__version__, 'cutlass._fixes' in sys.modules)"


def commands_of(page):
    return [block.text for block in blocks_of(page) if block.tested_in.endswith(Path(__file__).name)]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setenv("PIP_COMPILE", "0")  # Most of an install's time, for files that nothing here imports.
    clone = tmp_path / "clone"
    for name in ("python", "examples"):
        shutil.copytree(ROOT / name, clone / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    return clone


def activated(environment, clone, cwd=None):
    """A shell in that environment. It finds uv, and nothing else of the environment that runs the tests."""
    from uv import find_uv_bin

    Path("uv").symlink_to(find_uv_bin())
    others = [each for each in os.get_exec_path() if each != os.path.dirname(sys.executable)]
    path = os.pathsep.join([f"{environment}/bin", os.getcwd(), *others])

    def shell(commands):
        commands = commands.replace("/path/to/cutlass-dsl-fixed", str(clone))
        return sh("bash", "-ec", commands, cwd=cwd, PATH=path, VIRTUAL_ENV=environment)

    return shell


def state(shell):
    done = shell(f'python -c "{IS_FIXED}"')
    assert done.stderr == ""
    return done.stdout.strip()


def test_the_readme_in_a_new_clone(clone, tmp_path):
    install, of_a_clone = commands_of("README.md")
    first, second = [line for line in of_a_clone.splitlines() if line and not line.startswith("#")]
    assert f" {second} " in (ROOT / ".ci/run").read_text()  # It runs these tests, so CI runs it.

    log = tmp_path / "cache.log"
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "CUTLASS_DSL_FIXED_CACHE_LOG": log}
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    for command, outcome in ((first, "miss"), (first.rpartition("&&")[2], "hit")):
        done = sh("bash", "-ec", command, cwd=clone, PATH=path, **quiet)
        assert "linked 4 objects" in done.stdout
        assert "warning" not in done.stdout.lower()
        # Where the package index is a directory, pip names each package that it lacks.
        assert [line for line in done.stderr.splitlines() if not line.startswith("WARNING: Location 'file:")] == []
        assert [line.split()[0] for line in log.read_text().splitlines()] == [outcome] * 4
        log.unlink()

    shell = activated(clone / ".venv", clone, cwd=clone)
    assert "Successfully installed cutlass-dsl-fixed" in shell(install).stdout
    report = shell("cutlass-dsl-fixed doctor --check").stdout
    assert "static link ok" in report
    assert report.endswith("No problems found.\n")


def test_getting_started_beside_a_pinned_dsl(clone, tmp_path):
    beside, pinned, uv_pip, _, upgrade, uninstall, uv_uninstalls = commands_of("docs/getting-started.md")
    environment = Venv(tmp_path / "pinned")
    environment.uv_pip("install", "pip", PINNED)
    shell = activated(environment.folder, clone)
    for commands, expected in (
        (uv_pip, "4.8.0 True"),
        (uv_uninstalls.splitlines()[0], "4.8.0 False"),
        (beside, "4.8.0 True"),
        (pinned, "4.8.0 True"),
        (upgrade, "4.9.1 True"),
        (uninstall, "4.9.1 False"),
    ):
        shell(commands)
        assert state(shell) == expected, commands


def test_getting_started_in_a_uv_project(clone, tmp_path):
    _, _, _, add, _, _, uv_uninstalls = commands_of("docs/getting-started.md")
    project = tmp_path / "project"
    project.mkdir()
    shell = activated(project / ".venv", clone, cwd=project)
    shell(f"uv init --bare --python '{sys.executable}' && uv add --python '{sys.executable}' '{PINNED}'")
    assert shell(add).stdout.endswith("No problems found.\n")
    shell("uv sync")
    assert state(shell) == "4.8.0 True"
    shell(uv_uninstalls.splitlines()[1])
    assert state(shell) == "4.8.0 False"
