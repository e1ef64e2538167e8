"""The output folder: nothing of the user's is lost, and a build that was stopped leaves nothing in the way."""

import json
import os
import re
import shutil
import signal
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cutlass_dsl_fixed.aot import BuildError
from cutlass_dsl_fixed.aot.writing.output import Output
from harness import ROOT, contents, fresh, needs, sh
from specs import SAY, build, build_command, built_values, write_module, write_spec

pytestmark = pytest.mark.once
RUNTIME = "libcuda_dialect_runtime_static.a"


@pytest.fixture(autouse=True)
def small_spec(clean_surroundings):
    write_module("kern.py", 1)
    write_spec(SAY)


def scratch_folders():
    return list(Path(os.environ["TMPDIR"]).glob("cutlass-dsl-fixed*"))


def test_files_of_the_users_are_never_lost():
    os.mkdir("out")
    for name in ("notes.txt", "demo.h"):
        Path("out", name).write_text("mine")
    assert "demo.h was not written by an earlier build" in build(archs="80", check=False).stderr
    assert contents("out") == {"notes.txt": b"mine", "demo.h": b"mine"}
    os.unlink("out/demo.h")
    build(archs="80")
    shutil.copytree("out", "first")
    names = json.loads(Path("out/demo.manifest.json").read_text())["files"]
    for has_manifest in (True, False):
        for name in names:
            Path("out", name).write_text("mine")
            with pytest.raises(BuildError, match=f"{name} was not written"):
                Output(Path("out"), "demo").check(Path("first"), list(names))
            shutil.copy(Path("first", name), "out")
        Path("out/demo.manifest.json").unlink(missing_ok=not has_manifest)

    build("--name", "second", archs="80")
    build("--runtime", "shared", archs="90a")
    assert "sm_80" not in Path("out/demo.h").read_text()
    assert {"notes.txt", "libsecond.a", RUNTIME} <= set(os.listdir("out"))


def test_nothing_is_written_through_a_link():
    build(archs="80")
    os.rename("out", "released")
    shutil.copytree(Path("released").absolute(), "out", copy_function=os.symlink)
    os.mkdir("elsewhere")
    for name in (".demo.building", "demo.parts"):
        os.symlink("../elsewhere", f"out/{name}")
    before = contents("released")
    write_module("kern.py", 2)
    assert "demo.parts is a link" in build("--shard", "0/1", check=False).stderr
    build(archs="90a")
    assert (built_values(), contents("released"), contents("elsewhere")) == (["2"], before, {})

    os.symlink("../nowhere", "out/second.h")
    with pytest.raises(BuildError, match="not written by an earlier build"):
        Output(Path("out"), "second").check(Path("out"), ["second.h"])


def test_the_next_build_clears_up_after_a_kill():
    def killed_between_two_renames(command):
        import os
        import sys

        from cutlass_dsl_fixed.cli import main

        def rename(source, target, real=os.replace):
            if target.endswith("libdemo.so"):
                print("\nreturned None", flush=True)
                os.kill(os.getpid(), 9)
            real(source, target)

        os.replace, sys.argv[1:] = rename, command
        main()

    fresh(killed_between_two_renames, build_command(archs="80"), check=False)
    assert {"demo.h", ".demo.building"} <= set(os.listdir("out"))
    assert scratch_folders()
    write_module("kern.py", 2)
    build(archs="90a")
    whole = contents("out")
    assert set(whole) == {"demo.manifest.json", *json.loads(whole["demo.manifest.json"])["files"]}
    assert scratch_folders() == []

    # With no manifest, and another release's runtime.
    os.unlink("out/demo.manifest.json")
    sh("strip", "out/libdemo.so")
    old = sh("sha256sum", f"out/{RUNTIME}").stdout[:64]
    Path("out", RUNTIME).write_text("older")
    notice = Path("out/demo.NOTICE.txt")
    notice.write_text(notice.read_text().replace(old, sh("sha256sum", f"out/{RUNTIME}").stdout[:64]))
    build(archs="90a")
    assert contents("out") == whole


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_leaves_no_worker(stop):
    def run(command):
        import os
        import signal
        import sys
        from pathlib import Path

        from cutlass_dsl_fixed.cli import main

        # A shell that starts the tests in the background leaves SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        Path("builder").write_text(str(os.getpid()))
        print("\nreturned None", flush=True)
        sys.argv[1:] = command
        main()

    def wait_for(condition):
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.02)
        pytest.fail("waited for two minutes")

    def has_ended(pid):
        return re.search("zombie|^$", sh("cat", f"/proc/{pid}/status", check=False).stdout)

    write_spec("aot.export(name='a')(lambda arch: (os.mkdir(f'pid{os.getpid()}'), __import__('time').sleep(150)))")
    with ThreadPoolExecutor() as threads:
        builder = threads.submit(fresh, run, build_command("-j2"), check=False)
        wait_for(lambda: len(list(Path().glob("pid*"))) == 2)
        os.kill(int(Path("builder").read_text()), stop)
    assert builder.result().returncode
    wait_for(lambda: all(has_ended(path.name[3:]) for path in Path().glob("pid*")))
    assert not Path("out").exists()
    assert stop == signal.SIGKILL or scratch_folders() == []


def test_a_signal_whose_exception_python_drops():
    def scenario():
        import signal

        import kernels as k
        from cutlass_dsl_fixed import aot

        class Interrupted:
            def __del__(self):
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        lines = []
        export = aot.export(lambda arch: (k.host_only, (0,)), name="a")
        try:
            aot.build(
                [export], name="demo", archs="80 86 89", progress=lambda *line: (lines.append(line), Interrupted())
            )
        except KeyboardInterrupt:
            return len(lines)

    assert fresh(scenario).value == 1
    assert not Path("out").exists()


@pytest.mark.full
@needs("git")
def test_a_folder_of_the_first_release():
    if sh("git", "-C", ROOT, "archive", "-o", Path("old.tar").absolute(), "fa107cc", "python", check=False).returncode:
        pytest.skip("needs the repository's history")
    sh("tar", "xf", "old.tar")
    # With -S, so that today's .pth file does not start today's import hook in the old package.
    path = os.pathsep.join([os.path.abspath("python"), os.environ["PYTHONPATH"], sysconfig.get_path("purelib")])
    for flags in ((), ("--shard", "0/1")):
        sh(sys.executable, "-S", "-m", "cutlass_dsl_fixed", *build_command(*flags, archs="80"), PYTHONPATH=path)
    assert os.listdir("out/demo.parts") == ["demo__say__sm_80.json"]
    shutil.copytree("out", "bare", ignore=shutil.ignore_patterns("*.manifest.json"))
    write_module("kern.py", 2)
    for folder in ("out", "bare", "new"):
        build(archs="80 90a", out=folder)
    assert contents("out") == contents("bare") == contents("new")
