"""A build sees today's files, in one version, and leaves its caller as it was."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from c_tools import shared_library
from harness import contents, fresh
from specs import SAY, build, built_values, write_module, write_spec

pytestmark = pytest.mark.once


def test_builds_from_one_program():
    def scenario():
        import multiprocessing
        import os
        import signal
        import sys
        import warnings
        from concurrent.futures import ThreadPoolExecutor
        from functools import partial
        from pathlib import Path

        from cutlass_dsl_fixed import aot

        # As a notebook: an import, then an edit that the module's .pyc cannot tell from the old text.
        sys.dont_write_bytecode = False
        sys.path.append("a")
        import kern

        before = os.stat(kern.__file__)
        Path(kern.__file__).write_text(Path(kern.__file__).read_text().replace("111", "222"))
        os.utime(kern.__file__, ns=(before.st_atime_ns, before.st_mtime_ns))

        build = partial(aot.build, name="demo", archs=["8.0"])
        with multiprocessing.get_context("fork").Pool(1) as pool, ThreadPoolExecutor() as threads:
            os.register_at_fork(before=lambda: warnings.warn("os.fork() was called.", RuntimeWarning, 1))  # As JAX.
            in_the_pool = pool.apply_async(build, ["b/spec.py"], {"out": "pool"})
            in_a_thread = threads.submit(build, aot.export(lambda arch: (kern.say, ()), name="say"), out="single")

            def state():
                return set(sys.modules), os.getcwd(), dict(os.environ), [*sys.path], signal.getsignal(signal.SIGINT)

            before = state()
            folders = [build("a/spec.py", out="edited"), in_a_thread.result(), in_the_pool.get()]
            return list(map(str, folders)), state() == before

    for folder, value in (("a", 111), ("b", 333)):
        write_module(f"{folder}/kern.py", value)
        write_spec(f"os.chdir('/')\nos.environ['LEFT'] = '1'\n{SAY}", f"{folder}/spec.py")
    done = fresh(scenario)
    assert (done.value, done.stderr) == ((["edited", "single", "pool"], True), "")
    assert [built_values(f"{folder}/libdemo.a") for folder in done.value[0]] == [["222"], ["111"], ["333"]]


def test_a_fork_keeps_stdin_and_can_start_in_a_pool_or_with_sigchld_ignored():
    program = """if True:
        import multiprocessing, os, signal
        from cutlass_dsl_fixed.aot.running.children import forked, run_each

        def run(function):
            ((_, result),) = run_each(forked, [function], 1, print)
            return str(result)

        print(run(input), run(os.abort), sep="|")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(run, [int]))
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        print(run(int), run(os.abort).partition(":")[0], sep="|")
    """
    done = subprocess.run([sys.executable, "-c", program], input="typed", capture_output=True, text=True, check=True)
    assert done.stdout == "typed|the worker crashed: it was killed by SIGABRT.\n0\n0|the worker crashed\n"


def test_a_spec_in_a_package_that_changes_the_folder():
    write_module("top/common.py", 7)
    os.mkdir("top/ops")
    for package in ("top", "top/ops"):
        Path(package, "__init__.py").touch()
    Path("top/ops/near.py").write_text("from ..common import say")
    write_spec("os.chdir('top')\n" + SAY.replace("import kern", "from . import near as kern"), "top/ops/spec.py")
    build(spec="top/ops/spec.py", archs="80", CUTE_DSL_CACHE_DIR="cache")
    assert built_values() == ["7"]
    assert os.path.isdir("cache")
    assert not {"cache", "out"} & set(os.listdir("top"))


@pytest.mark.parametrize("saved", ["kern.py", "tile.txt"])
def test_a_file_that_is_saved_during_the_build(saved):
    write_module("kern.py", 'open("tile.txt").read().strip()')
    Path("tile.txt").write_text("1")
    write_spec(f"""
        @aot.export
        def say(arch):
            import kern
            os.system("echo >> {saved}")
            return kern.say, ()
    """)
    assert f"{saved} changed during the build" in build("-j1", archs="80", check=False).stderr
    assert not os.path.exists("out")


def test_a_file_that_is_saved_during_the_link():
    write_module("kern.py", 1)
    write_spec(SAY)
    saving = f"""sh -c 'echo >> "$0"; exec cc "$@"' {shlex.quote(os.path.abspath("kern.py"))}"""
    assert "kern.py changed during the build" in build("--cc", saving, archs="80", check=False).stderr


def test_a_spec_may_write_files_that_it_reads():
    Path("count.txt").write_text("1")
    write_module("template.py", 5)
    write_spec("""
        from pathlib import Path
        Path("count.txt").write_text(Path("count.txt").read_text() + "1")
        Path("kern.py").write_text(Path("template.py").read_text())
        import kern
        aot.export(name="say")(lambda arch: (kern.say, ()))
    """)
    build(archs="80")
    assert built_values() == ["5"]


THREADS = {
    "OpenMP": ("import ctypes\nwork = ctypes.CDLL('./libsum.so').sum", 1),
    "a pool": (
        "from concurrent.futures import *\npool = ThreadPoolExecutor(1)\nwork = lambda: pool.submit(int).result()",
        2,
    ),
}
OPENMP = "int sum(void) { int n = 0;\n#pragma omp parallel num_threads(2) reduction(+:n)\nn += 1;\nreturn n; }"


@pytest.mark.parametrize("kind", THREADS)
def test_a_spec_that_has_used_threads(kind):
    shared_library("libsum.so", OPENMP, "-fopenmp")
    setup, runs = THREADS[kind]
    write_module("kern.py", 3)
    hang = "__import__('signal').alarm(200)"
    write_spec(
        f"{setup}\nwork()\nprint('ran')\n" + SAY.replace("(kern.say, ())", f"({hang}, work(), (kern.say, ()))[2]")
    )
    assert len(re.findall("^ran$", build(archs="80").stdout, re.MULTILINE)) == runs
    assert built_values() == ["3"]


def test_exports_of_a_caller_that_has_used_openmp():
    def scenario():
        import ctypes
        import signal

        import kern

        from cutlass_dsl_fixed import aot

        work = ctypes.CDLL("./libsum.so").sum
        before = work()
        export = aot.export(lambda arch: (signal.alarm(200), work(), (kern.say, ()))[2], name="say")
        aot.build([export], name="demo", archs="80")
        return before, work()

    shared_library("libsum.so", OPENMP, "-fopenmp")
    write_module(f"{os.environ['TMPDIR']}/kern.py", 3)  # Beside the script.
    assert (fresh(scenario).value, built_values()) == ((2, 2), ["3"])


def test_the_trace_is_skipped_only_where_the_setting_asks():
    def outcome(*flags, level="direct"):
        build(*flags, archs="80", CUTLASS_DSL_FIXED_CACHE=level, CUTLASS_DSL_FIXED_CACHE_LOG="log")
        return Path("log").read_text().splitlines()[-1].split()[0], *built_values()

    write_module("kern.py", 1)
    write_spec(SAY)
    assert outcome() == ("miss", "1")
    traced = contents("out")
    assert outcome() == ("direct", "1")
    assert contents("out") == traced
    assert outcome(level="") == ("hit", "1")
    assert outcome("--no-cache") == ("bypass", "1")
    write_module("kern.py", 2)
    assert outcome() == ("miss", "2")
