"""With no setting the cache is on, and only the time tells a hit or a miss from stock's compile."""

import os
import signal
from pathlib import Path

import pytest

from harness import RELEASE, STOCK, fresh, run_python, script_for

HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}


def compile_and_count():
    import kernels as k
    from cutlass_dsl_fixed import cache

    k.compile_scale()
    return {outcome: (each["count"], each["seconds"] > 0) for outcome, each in cache.stats().items() if each["count"]}


def times_of_the_files():
    return {path: path.stat().st_mtime_ns for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*")}


def test_the_second_process_hits_in_silence_and_writes_nothing():
    cold, stored = fresh(compile_and_count), times_of_the_files()
    warm, off = fresh(compile_and_count), fresh(compile_and_count, CUTLASS_DSL_FIXED_CACHE=0)
    assert [each.value for each in (cold, warm, off)] == [{word: (1, True)} for word in ("miss", "hit", "bypass")]
    assert (cold.stderr + warm.stderr, times_of_the_files()) == ("", stored)


@pytest.mark.once
def test_a_folder_that_cannot_be_used_warns_only_one_who_asked():
    Path("file").touch()
    for place in ({"XDG_CACHE_HOME": os.path.abspath("file")}, {"XDG_CACHE_HOME": "", "HOME": "/nonexistent"}):
        assert fresh(compile_and_count, **place).stderr == ""
        assert fresh(compile_and_count, **place, CUTLASS_DSL_FIXED_CACHE=1).stderr.count("CuTe DSL:") == 1


def test_calls_go_through_it_unless_the_dsls_own_caches_have_them():
    def scenario():
        import kernels as k

        for number in (7, 8):
            k.host_only(k.cutlass.Int32(number))

    os.mkdir("other")
    for variables in ({}, {}, {"TMPDIR": os.path.abspath("other")}, {"CUTE_DSL_NO_CACHE": 1}):
        done = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE_LOG="log", **variables)
        assert (done.stdout.split(), done.stderr) == (["n=7", "n=8"], "")
    words = [line.split()[:2] for line in Path("log").read_text().splitlines()]
    assert words == [[word, "host_only"] for word in ("miss", "hit", "bypass", "bypass")]


def test_a_miss_leaves_the_signal_handlers_alone():
    def scenario():
        import faulthandler
        import signal

        import kernels as k
        from cutlass_dsl_fixed.dsl.signals import action_of

        faulthandler.enable()
        signal.signal(signal.SIGUSR1, print)
        before = [action_of(number)[0] for number in range(1, signal.SIGRTMIN)]
        k.cute.compile(k.host_only, 0)
        return before == [action_of(number)[0] for number in range(1, signal.SIGRTMIN)]

    assert fresh(scenario, **HOPPER).value


@pytest.mark.parametrize("level", ["1", "direct"])
def test_a_hit_repeats_the_compilers_warnings(level):
    def scenario():
        import cutlass
        from cutlass import cute

        @cute.jit
        def remainder(n: cutlass.Int32):
            cute.printf("{} {}", 7 % n, n % 3)

        cute.compile(remainder, 1)

    script, ours = script_for(scenario), {"CUTLASS_DSL_FIXED_CACHE": level, "CUTLASS_DSL_FIXED_CACHE_LOG": "log"}
    stock, cold, warm = (run_python(script, **HOPPER, **each).stderr for each in (STOCK, ours, ours))
    assert stock == cold == warm
    assert stock.count("DivmodMigration") == (2 if RELEASE >= "4.9.0" else 0)
    assert Path("log").read_text().splitlines()[1].startswith("hit" if level == "1" else "direct")


def compile_while_the_passes_write(text, then_abort=False):
    import os

    from cutlass.cutlass_dsl import CuTeDSL

    import kernels as k
    from cutlass_dsl_fixed import cache
    from cutlass_dsl_fixed.util.overrides import AttributeOverride

    compiler = CuTeDSL._get_dsl().compiler_provider
    real = compiler.passmanager.PassManager

    def parse(pipeline):
        def run(operation):
            os.write(2, text)
            os.abort() if then_abort else passes.run(operation)

        passes = real.parse(pipeline)
        return AttributeOverride(passes, run=run)

    compiler.passmanager = AttributeOverride(compiler.passmanager, PassManager=AttributeOverride(real, parse=parse))
    for _ in range(2):
        k.cute.compile(k.host_only, 0, options=k.PLAIN)
    return cache.stats()["hit"]["count"]


@pytest.mark.once
def test_text_that_is_not_the_compilers_is_shown_and_never_stored():
    for text, hits in ((b"NCCL INFO ring 0\n", 0), (b"ptxas warning : spills\n", 1)):
        done = fresh(compile_while_the_passes_write, text)
        assert (done.value, done.stderr) == (hits, text.decode() * 2)


@pytest.mark.once
def test_the_compilers_last_words_are_not_lost():
    script = script_for(compile_while_the_passes_write, b"LLVM ERROR: Cannot select\n", True)
    done = run_python(script, check=False, PYTHONFAULTHANDLER=1)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.startswith("LLVM ERROR: Cannot select\nFatal Python error: Aborted")


@pytest.mark.full
def test_what_is_printed_and_kept_is_as_with_the_cache_off():
    def scenario():
        import kernels as k

        k.compile_scale()

    def outputs(**variables):
        done = run_python(script, CUTE_DSL_DUMP_DIR=".", CUTE_DSL_KEEP="ir,ptx,cubin", CUTE_DSL_PRINT_IR=1, **variables)
        files = {path.name: path.read_bytes() for path in Path().iterdir()}
        for name in files:
            os.unlink(name)
        return done.stdout, done.stderr, files

    script = script_for(scenario)
    off, _, warm = outputs(CUTLASS_DSL_FIXED_CACHE=0), outputs(), outputs()
    assert (warm, len(off[2])) == (off, 3)
