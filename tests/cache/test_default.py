"""With no setting the cache is on, and only the time tells a hit or a miss from stock's compile."""

import os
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
        (line,) = fresh(compile_and_count, **place, CUTLASS_DSL_FIXED_CACHE=1).stderr.splitlines()
        assert "CuTe DSL:" in line  # And no second line, which would quote our source.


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


def test_a_traced_hit_repeats_the_compilers_warnings():
    def scenario():
        import cutlass
        from cutlass import cute

        @cute.jit
        def divmod_migration(n: cutlass.Int32):
            cute.printf("{} {}", 7 % n, n % 3)

        cute.compile(divmod_migration, 1)  # On a release without that pass, the name alone looks like the mark.

    script, ours = script_for(scenario), {"CUTLASS_DSL_FIXED_CACHE_LOG": "log"}
    stock, cold, warm = (run_python(script, **HOPPER, **each).stderr for each in (STOCK, ours, ours))
    assert stock == cold == warm
    assert stock.count("DivmodMigration") == (2 if RELEASE >= "4.9.0" else 0)
    assert Path("log").read_text().splitlines()[1].startswith("hit")


def test_stderr_and_the_signal_handlers_stay_the_programs_while_the_passes_run():
    def scenario():
        import faulthandler
        import os
        import signal

        import kernels as k
        import pass_runs
        from cutlass_dsl_fixed.upstream.signal_handlers import action_of

        def state():
            return os.fstat(2).st_ino, [action_of(number)[0] for number in range(1, signal.SIGRTMIN)]

        class Watcher(list):
            def append(self, _):
                super().append(state())

        faulthandler.enable()
        pass_runs.pipelines, before = Watcher(), state()
        k.cute.compile(k.host_only, 0)
        return [each == before for each in (*pass_runs.pipelines, state())]

    assert fresh(scenario, **HOPPER).value == [True, True]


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
