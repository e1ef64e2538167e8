"""Proving that nothing compiled, and learning why something did."""

import json
import os
from pathlib import Path

import pytest

from harness import INSTALLATION, RELEASE, cli, fresh

HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}


def test_after_its_warm_up_a_program_may_forbid_compiles():
    def scenario():
        import os

        import kernels as k

        k.compile_scale()
        os.environ["CUTLASS_DSL_FIXED_CACHE_ON_MISS"] = ' "Error" '
        k.compile_scale()
        errors = [
            k.error_of(k.compile_scale, "--gpu-arch sm_80"),
            k.error_of(k.compile_scale, f"{k.PLAIN} --opt-level 1"),
            k.error_of(k.cute.compile, k.scale, *k.scale_arguments(k.cutlass.Float16), options=k.PLAIN),
            k.error_of(k.compile_scale, no_cache=True),
            k.error_of(k.compile_scale, f"{k.PLAIN} --keep-ptx"),
            k.error_of(k.host_only, 7),
        ]
        del os.environ["CUTLASS_DSL_FIXED_CACHE_ON_MISS"]
        k.host_only(7)
        return errors

    done = fresh(scenario, **HOPPER)
    reasons = [
        "known for arch sm_90a, not sm_80 (",
        "known for options opt-level=3, not opt-level=1 (",
        "known for other arguments (a: Float32, x: memref<f32",
        "NVIDIA's switches",
        "made without --keep-ptx",
        "no entry for this function",
    ]
    calls = ["scale(a: Float32, x: memref<f"] * 5 + ["host_only(n: Int32)"]
    for error, call, reason in zip(done.value, calls, reasons, strict=True):
        assert error.startswith(f"CacheMissError: {call}")
        assert reason in error
    assert done.stdout.split() == ["n=7"]
    assert done.stderr.splitlines() == [error.replace("CacheMissError", "CuTe DSL") for error in done.value]


@pytest.mark.once
def test_warn_compiles_and_spares_the_probe_of_the_gpu():
    def scenario():
        from cutlass.utils import HardwareInfo

        import kernels as k

        k.cute.compile(object.__new__(HardwareInfo)._host_function, options="--dump-dir=. --keep-cubin")
        k.cute.compile(k.host_only, 0)(7)

    done = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE_ON_MISS="warn", CUTLASS_DSL_FIXED_CACHE=0)
    assert (done.stdout.split(), done.stderr.count("CuTe DSL: compiling")) == (["n=7"], 1)
    assert "compiling host_only(n: Int32): the cache is disabled" in done.stderr
    misspelt = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_CACHE_ON_MISS="eror").stderr
    assert "Use warn or error" in misspelt
    assert "compiling host_only" in misspelt


def compile_a_number(number):
    import kernels as k

    @k.cute.jit
    def show():
        k.cute.printf("{}", number)

    k.cute.compile(show, options=k.PLAIN)


@pytest.mark.once
def test_the_log_names_a_changed_program_and_a_removed_entry():
    for number in (1, 2):
        fresh(compile_a_number, number, CUTLASS_DSL_FIXED_CACHE_LOG="log")
    for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.module"):
        path.unlink()
    fresh(compile_a_number, 1, CUTLASS_DSL_FIXED_CACHE_LOG="log")
    _, changed, removed = Path("log").read_text().splitlines()
    assert "known for another traced program" in changed
    assert removed.endswith("its entry is gone")


@pytest.mark.once
@pytest.mark.skipif(len(INSTALLATION.compilers()) < 2, reason="needs both flavours")
def test_a_layer_of_the_other_flavour_is_named_and_listed():
    fresh(compile_a_number, 1, CUTE_DSL_CACHE_DIR="baked", CUTLASS_DSL_FIXED_CUDA=13)
    layer = {"CUTLASS_DSL_FIXED_CACHE_LAYERS": "baked"}
    fresh(compile_a_number, 1, **layer, CUTLASS_DSL_FIXED_CUDA=12, CUTLASS_DSL_FIXED_CACHE_LOG="log")
    assert Path("log").read_text().endswith("the function is known for flavour cu13, not cu12\n")
    entries = json.loads(cli("cache", "list", "--json", **layer).stdout)["entries"]
    found = [(each["function"], each["arch"], each["flavour"], each["layer"], each["size"] > 0) for each in entries]
    function = "compile_a_number.<locals>.show"
    assert found == [(function, "sm_90a", "cu12", False, True), (function, "sm_90a", "cu13", True, True)]
    *_, heading, row = cli("cache", "list", **layer).stdout.splitlines()
    assert heading == f"1 in the layer {os.path.abspath('baked/cutlass-dsl-fixed')}"
    assert (row.split()[0], row.split()[2:]) == (
        entries[1]["last_use"][:10],
        ["KiB", "sm_90a", "cu13", RELEASE, f"{function}()"],
    )
    stale = cli("doctor", "--json", check=False, **layer, CUTLASS_DSL_FIXED_CUDA=12, CUTE_DSL_ARCH="sm_100a").stdout
    assert "never hit here: it was filled for flavour cu13, not cu12, and for arch sm_90a, not sm_100" in stale
    assert "never hit" not in cli("doctor", check=False, **layer, CUTLASS_DSL_FIXED_CUDA=13, **HOPPER).stdout


def test_compiles_are_refused_where_the_fix_is_disabled():
    def scenario():
        import os

        import kernels as k
        from cutlass_dsl_fixed import cache

        k.host_only(1)
        os.environ["CUTLASS_DSL_FIXED_CACHE_ON_MISS"] = "error"
        k.host_only(2)  # The DSL remembers it.

        @k.cute.jit
        def another():
            k.cute.printf("another")

        return [k.error_of(k.compile_scale), k.error_of(another)], cache.stats()["bypass"]["count"]

    done = fresh(scenario, **HOPPER, CUTLASS_DSL_FIXED_DISABLE="compile-cache")
    errors, count = done.value
    assert (done.stdout.split(), count) == (["n=1", "n=2"], 2)
    for error, line in zip(errors, done.stderr.splitlines(), strict=True):
        assert error == line.replace("CuTe DSL", "CacheMissError")
        assert "the fix compile-cache is disabled" in error
