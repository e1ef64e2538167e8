"""Which fixes are on: the switches, and what a release counts as."""

import pytest

from cutlass_dsl_fixed.overlay import plan
from cutlass_dsl_fixed.overlay.catalogue import fixes
from cutlass_dsl_fixed.wheels.releases import RELEASES, known_as
from harness import INSTALLATION, RELEASE, fresh

NEEDED = {fix.name for fix in fixes() if fix.targets_on(RELEASE)}


def on_in(made):
    return {fix.name for fix in made.in_effect()}


def what_is_on():
    import cutlass_dsl_fixed

    before = cutlass_dsl_fixed.active()
    import cutlass.cute.export.aot_config  # noqa: F401
    from cutlass.base_dsl.dsl import BaseDSL
    from cutlass.base_dsl.jit_executor import JitCompiledFunction

    assert before == cutlass_dsl_fixed.active()
    files, unread = set(), [BaseDSL.get_shared_libs, JitCompiledFunction.dump_to_object]
    for function in unread:
        files.add(function.__code__.co_filename.rpartition("/")[2])
        unread += filter(None, [getattr(function, "__wrapped__", None)])
    return set(before), files


@pytest.mark.parametrize(("value", "is_on"), [("0", False), (' "Off"\r', False), ("1", True), ("", True)])
def test_off_switch(value, is_on, monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED", value)
    assert on_in(plan.Plan(INSTALLATION, is_hooked=True)) == (NEEDED if is_on else set())


def test_active_names_what_is_on():
    def scenario():
        import cutlass  # noqa: F401

        import cutlass_dsl_fixed

        return sorted(cutlass_dsl_fixed.active())

    caching = {"compile-cache", "preprocessor-cache", "skip-trace"}
    assert set(fresh(scenario, CUTLASS_DSL_FIXED_CACHE=0).value) == NEEDED - caching
    assert set(fresh(scenario).value) == NEEDED - {"skip-trace"}
    assert set(fresh(scenario, CUTLASS_DSL_FIXED_CACHE="direct").value) == NEEDED
    assert fresh(scenario, CUTLASS_DSL_FIXED=0).value == []


@pytest.mark.parametrize("typed", ["argv,signals", ' "Signals, ARGV,"\r', "argv signals", "argv;signals:argv"])
def test_spellings_of_disable(typed, monkeypatch):
    monkeypatch.setenv(plan.DISABLE.name, typed)
    made = plan.Plan(INSTALLATION, is_hooked=True)
    assert (NEEDED - on_in(made), made.warnings) == ({"argv", "signals"}, [])


def test_disable_takes_dependants_along_and_an_unknown_name_warns_once_even_as_an_error():
    done = fresh(what_is_on, CUTLASS_DSL_FIXED_DISABLE="Half_Casts, sginals", PYTHONWARNINGS="error::RuntimeWarning")
    names, files = done.value
    assert NEEDED - names == {"half-casts", "baseline-cpu", "skip-trace"}
    assert {"export.py", "runtime_libs.py"} <= files
    assert done.stderr.count("no such fix: sginals") == 1


@pytest.mark.parametrize(
    ("release", "expected"),
    [("4.7.0", "4.7.0"), ("4.6.9", "4.6.3"), ("4.10.0", RELEASES[-1]), ("unknown", RELEASES[-1]), ("4.5.3", None)],
)
def test_releases_outside_the_table(release, expected):
    assert known_as(release) == expected


@pytest.mark.once
def test_names_are_unique_and_needs_name_real_fixes():
    names = [fix.name for fix in fixes()]
    assert len(set(names)) == len(names)
    assert {need for fix in fixes() for need in fix.needs} <= set(names)
