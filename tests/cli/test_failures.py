"""No command ends in a traceback for a bad place."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import cli
from played_gpus import write_record
from specs import write_spec

pytestmark = pytest.mark.once

COMMANDS = [["config", "--libdir"], ["cache", "info"], ["doctor"], ["--help"]]
NOT_UTF_8 = os.fsdecode(b"caf\xe9")
SPEC = """
    @k.cute.jit
    def say():
        k.cute.printf("hello")

    @aot.export
    def hello(arch):
        return say, ()
"""
BUILD = ["build", "spec.py", "--arch", "sm_80"]


def run(arguments, stdout=subprocess.PIPE, **variables):
    command = [sys.executable, "-m", "cutlass_dsl_fixed", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env={**os.environ, **variables})


@pytest.mark.parametrize("arguments", COMMANDS, ids=" ".join)
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = run(arguments, stdout=pipe)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("arguments", COMMANDS[:2], ids=" ".join)
def test_output_to_a_full_disk(arguments, small_disk):
    (small_disk / "ballast").write_bytes(bytes(64 * 1024))
    with open(small_disk / "output", "wb") as output:
        done = run(arguments, stdout=output)
    assert done.returncode == 1
    assert done.stderr.decode().startswith(f"Error: No space left on the disk that holds {small_disk}.")


def test_a_build_on_a_full_disk(small_disk):
    write_spec(SPEC)
    done = cli(*BUILD, "-o", small_disk / "out", check=False)
    assert f"the disk that holds {small_disk}" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_check_on_a_full_disk(small_disk):
    (problem,) = json.loads(cli("doctor", "--json", "--check", check=False, TMPDIR=small_disk).stdout)["problems"]
    assert f"the disk that holds {small_disk}" in problem


@pytest.mark.full
def test_paths_that_are_not_utf_8():
    os.mkdir(NOT_UTF_8)
    write_spec(SPEC)
    folder = os.path.abspath(NOT_UTF_8)
    record = write_record(f"{folder}/gpu.json", "sm_90", 132)
    settings = {"TMPDIR": folder, "CUTE_DSL_CACHE_DIR": folder, "CUTLASS_DSL_FIXED_GPU": record}
    for arguments in (["cache", "info"], ["doctor", "--check"], [*BUILD, "-o", f"{folder}/out"]):
        done = run(arguments, PYTHONIOENCODING="utf-8:strict", **settings)
        assert done.returncode == 0, (done.stdout, done.stderr)
        assert os.fsencode(folder) in done.stdout


@pytest.mark.full
def test_no_temporary_folder():
    """Root can write anywhere, so the candidates are emptied."""
    Path("sitecustomize.py").write_text("import tempfile\ntempfile._candidate_tempdir_list = lambda: ['/proc']\n")
    hook = {"PYTHONPATH": os.pathsep.join([os.getcwd(), os.environ["PYTHONPATH"]])}
    write_spec(SPEC)
    for arguments in (["doctor"], ["cache", "info"], ["config", "--libdir"], BUILD):
        cli(*arguments, **hook)
    (problem,) = json.loads(cli("doctor", "--json", "--check", check=False, **hook).stdout)["problems"]
    assert problem.endswith("Name one in TMPDIR.")
