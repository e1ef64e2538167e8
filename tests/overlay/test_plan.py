"""Which fixes are on: the switches, and releases that we do not know."""

import re
from pathlib import Path

import pytest

from cutlass_dsl_fixed.install.releases import RELEASES, known_as
from cutlass_dsl_fixed.overlay import digests, plan, reliance
from cutlass_dsl_fixed.overlay.catalogue import fixes, joining_wrappers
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

    assert set(fresh(scenario, CUTLASS_DSL_FIXED_CACHE=0).value) == NEEDED - {"compile-cache"}
    assert set(fresh(scenario).value) == NEEDED
    assert fresh(scenario, CUTLASS_DSL_FIXED=0).value == []


@pytest.mark.parametrize("typed", ["argv,signals", ' "Signals, ARGV,"\r', "argv signals", "argv;signals:argv"])
def test_spellings_of_disable(typed, monkeypatch):
    monkeypatch.setenv(plan.DISABLE, typed)
    made = plan.Plan(INSTALLATION, is_hooked=True)
    assert (NEEDED - on_in(made), made.warnings) == ({"argv", "signals"}, [])


def test_disable_takes_dependants_along_and_an_unknown_name_warns_once_even_as_an_error():
    done = fresh(what_is_on, CUTLASS_DSL_FIXED_DISABLE="Half_Casts, sginals", PYTHONWARNINGS="error::RuntimeWarning")
    names, files = done.value
    assert NEEDED - names == {"half-casts", "baseline-cpu"}
    assert {"export.py", "runtime_libs.py"} <= files
    assert done.stderr.count("no such fix: sginals") == 1


def test_the_table_of_digests_is_current():
    """After adding a release, run tools/make_digests.py with it installed."""
    table, sources = digests.read_table(), digests.sources_in(INSTALLATION.package)
    assert tuple(table) == RELEASES
    assert table[RELEASE] == (digests.digest_of_files(sources), digests.entries_of(sources))


@pytest.fixture
def plan_after(monkeypatch):
    """The plan for an unknown release that is this one, but for a substitution in one module."""

    def make(module, pattern, text):
        sources = digests.sources_in(INSTALLATION.package)
        sources[module], count = re.subn(pattern, text, sources[module])
        assert count
        monkeypatch.setattr(plan, "is_known", lambda release: False)
        monkeypatch.setattr(digests, "sources_in", lambda package: sources)
        return plan.Plan(INSTALLATION, is_hooked=True)

    return make


def test_comments_and_new_functions_turn_nothing_off(plan_after):
    made = plan_after("cutlass.base_dsl.dsl", r"(?m)^class BaseDSL\b.*", r"def brand_new(): ...\n\g<0>  # It's new.")
    assert (on_in(made), made.warnings, made.joining_wrappers) == (NEEDED, [], joining_wrappers())


def test_a_changed_function_turns_off_its_own_fix_alone(plan_after):
    made = plan_after("cutlass.base_dsl.dsl", r"def mangle_name\(", r"\g<0>first, ")
    assert made.reasons == {"host-name": "cutlass.base_dsl.dsl:BaseDSL.mangle_name has changed"}
    assert ["off: host-name." in warning for warning in made.warnings] == [True]


def test_a_renamed_private_attribute_turns_off_those_that_read_it(plan_after):
    made = plan_after("cutlass.base_dsl.dsl", r"\b_instances\b", "_renamed")
    assert ("fork" in on_in(made), {"argv", "negative-zero", "static-link"} & NEEDED <= on_in(made)) == (False, True)


def test_a_changed_joining_wrapper_goes_off_with_the_fixes_that_read_what_it_sets_up(plan_after):
    made = plan_after("cutlass.base_dsl.dsl", r"def _run_trace_finalize_hooks\(", r"\g<0>first, ")
    lost = [each.function.__name__ for each in joining_wrappers() if each not in made.joining_wrappers]
    assert lost == ["finish_the_trace"]
    assert on_in(made) & {"wide-extents", "unsigned-tensors", "argv", "signals"} == {"argv", "signals"}


def test_a_fix_relies_on_the_names_in_the_helpers_that_it_imports_late():
    (fix,) = (fix for fix in fixes() if fix.name == "compile-cache")
    assert "cutlass.base_dsl.compiler:Compiler.jit" in reliance.keys_of_a_fix(fix, RELEASE)
    assert "_LOC_TRANSFORMS" in reliance.keys_of_a_fix(fix, RELEASE)


KETTLE = """\
from .stove import light
LIMIT = 100

class Kettle:
    size: int = 1

    def fill(self):
        '''Not above the
mark.'''
        self._water = "# cold"  # From the tap.

    @timed
    def boil(
        self,
    ):
        return self.size
"""
KEYS = ["cutlass.tea:light", "LIMIT", "Kettle", "size", "_water", "cutlass.tea:Kettle.fill", "cutlass.tea:Kettle.boil"]


@pytest.mark.once
@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("mark", "line", []),
        ("tap", "well", []),
        ("\n\n", "\n", []),
        ("light", "heat", ["cutlass.tea:light"]),
        ("100", "90", ["LIMIT"]),
        ("int", "float", ["Kettle", "size"]),
        ("cold", "warm", ["_water", "cutlass.tea:Kettle.fill"]),
        ("_water", "_milk", ["_water", "cutlass.tea:Kettle.fill"]),
        ("@timed", "@property", ["cutlass.tea:Kettle.boil"]),
        ("self.size", "0", ["cutlass.tea:Kettle.boil"]),
    ],
)
def test_what_counts_as_a_change(old, new, changed, monkeypatch):
    monkeypatch.setattr(digests, "read_table", lambda: {"1": ("", digests.entries_of({"cutlass.tea": KETTLE}))})
    Path("tea.py").write_text(KETTLE.replace(old, new))
    assert list(filter(digests.changes_since("1", "."), KEYS)) == changed


def test_a_newer_release_keeps_the_fixes_whose_code_is_unchanged(copy_of_venv):
    init = copy_of_venv.cutlass / "__init__.py"
    init.write_text(init.read_text().replace(f'"{RELEASE}"', f'"{RELEASE}.post1"'))
    for wheel in ("core", "cu12", "cu13"):
        copy_of_venv.relabel(wheel, f"{RELEASE}.post1")
    done = fresh(what_is_on, python=copy_of_venv.python)
    assert (NEEDED - done.value[0], done.stderr) == (set(), "")

    executor = copy_of_venv.cutlass / "base_dsl/jit_executor.py"
    executor.write_text(executor.read_text().replace("_pointer_address_arg_specs", "_renamed"))
    done = fresh(what_is_on, python=copy_of_venv.python)
    assert ("scalar-arguments" in done.value[0], "argv" in done.value[0]) == (False, True)
    assert (done.stderr.count("CuTe DSL:"), "scalar-arguments" in done.stderr) == (1, True)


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
