"""Which fixes are on: the switches, and releases that we do not know."""

import json
import shutil
from pathlib import Path

import pytest

from cutlass_dsl_fixed.install.installation import Installation
from cutlass_dsl_fixed.install.releases import RELEASES, known_as
from cutlass_dsl_fixed.overlay import digests, plan
from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import INSTALLATION, RELEASE, ROOT, fresh

NEEDED = {fix.name for fix in fixes() if fix.targets_on(RELEASE)}


def wrapped_by(made):
    return {fix.name for fix, _ in made.to_wrap()}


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
    assert wrapped_by(plan.Plan(INSTALLATION, is_hooked=True)) == (NEEDED if is_on else set())


def test_active_names_what_is_on():
    def scenario():
        import cutlass  # noqa: F401

        import cutlass_dsl_fixed

        return sorted(cutlass_dsl_fixed.active())

    assert set(fresh(scenario).value) == NEEDED - {"compile-cache"}
    assert set(fresh(scenario, CUTLASS_DSL_FIXED_CACHE=1).value) == NEEDED
    assert fresh(scenario, CUTLASS_DSL_FIXED=0).value == []


@pytest.mark.parametrize("typed", ["argv,signals", ' "Signals, ARGV,"\r', "argv signals", "argv;signals:argv"])
def test_spellings_of_disable(typed, monkeypatch):
    monkeypatch.setenv(plan.DISABLE, typed)
    made = plan.Plan(INSTALLATION, is_hooked=True)
    assert (NEEDED - wrapped_by(made), made.warnings) == ({"argv", "signals"}, [])


def test_disable_takes_dependants_along_and_an_unknown_name_warns_once_even_as_an_error():
    done = fresh(what_is_on, CUTLASS_DSL_FIXED_DISABLE="Half_Casts, sginals", PYTHONWARNINGS="error::RuntimeWarning")
    names, files = done.value
    assert NEEDED - names == {"half-casts", "baseline-cpu", "compile-cache"}
    assert ("signals.py" in files, "baseline_cpu.py" in files) == (True, False)
    assert done.stderr.count("no such fix: sginals") == 1


def test_the_table_of_digests_is_current():
    """After adding a release, run tools/make_digests.py with it installed."""
    table = json.loads(digests.TABLE.read_bytes())
    assert set(table) == set(RELEASES)
    assert table[RELEASE] == digests.digests_of(INSTALLATION.package)


@pytest.mark.parametrize("changed", ["cutlass", "cutlass.base_dsl", "cutlass.cute", "cutlass._mlir"])
def test_a_change_in_the_core_of_an_unknown_release_turns_every_fix_off(changed, monkeypatch):
    monkeypatch.setattr(plan, "is_known", lambda release: False)
    monkeypatch.setattr(digests, "changed_since", lambda release, package: {changed})
    made = plan.Plan(INSTALLATION, is_hooked=True)
    assert (wrapped_by(made), set(made.reasons), len(made.warnings)) == (set(), NEEDED, 1)


@pytest.mark.once
def test_what_counts_as_a_change():
    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        return digests.digests_of(".")

    write("__init__.py", '__version__ = "1"\n')
    first = write("core/a.py", "self._name = 1")
    assert write("__init__.py", '__version__ = "2"\n') == first
    renamed, added = write("core/a.py", "self._other = 1"), write("core/b.py", "")
    assert len({each["cutlass.core"] for each in (first, renamed, added)}) == 3
    assert added["cutlass"] == first["cutlass"]


def test_a_newer_release_keeps_the_fixes_whose_code_is_unchanged(copy_of_venv):
    init = copy_of_venv.cutlass / "__init__.py"
    init.write_text(init.read_text().replace(f'"{RELEASE}"', f'"{RELEASE}.post1"'))
    for wheel in ("core", "cu12", "cu13"):
        copy_of_venv.relabel(wheel, f"{RELEASE}.post1")
    done = fresh(what_is_on, python=copy_of_venv.python)
    assert (NEEDED - done.value[0], done.stderr) == ({"compile-cache"}, "")

    with open(copy_of_venv.cutlass / "utils/hardware_info.py", "a") as module:
        module.write("\nchanged = True\n")
    done = fresh(what_is_on, python=copy_of_venv.python)
    assert ("gpu-facts" in done.value[0], "argv" in done.value[0]) == (False, True)
    assert (done.stderr.count("CuTe DSL:"), "gpu-facts" in done.stderr) == (1, True)

    executor = copy_of_venv.cutlass / "base_dsl/jit_executor.py"
    executor.write_text(executor.read_text().replace("_pointer_address_arg_specs", "_renamed") + "\n")
    assert fresh(what_is_on, python=copy_of_venv.python).value == (set(), {"dsl.py", "jit_executor.py"})


def test_the_patches_folder_alone_turns_nothing_off(copy_of_venv):
    shutil.copytree(ROOT / "python/CuTeDSL/cutlass/_fixes", copy_of_venv.cutlass / "_fixes")
    (copy_of_venv.cutlass / "_fixes/signals.py").touch()  # Where the patches of 0.1.0 put it.
    installation = Installation(str(copy_of_venv.cutlass))
    assert wrapped_by(plan.Plan(installation, is_hooked=True)) == NEEDED

    with open(copy_of_venv.cutlass / "base_dsl/jit_executor.py", "a") as module:
        module.write("\nJitCompiledFunction.dump_to_object = _fix_signals.keeping_signal_handlers(print)\n")
    made = plan.Plan(installation, is_hooked=True)
    assert (NEEDED - wrapped_by(made), made.states["signals"].value) == ({"signals"}, "patched in")


@pytest.mark.parametrize(
    ("release", "expected"),
    [("4.7.0", "4.7.0"), ("4.6.9", "4.6.3"), ("4.10.0", RELEASES[-1]), ("unknown", RELEASES[-1]), ("4.5.3", None)],
)
def test_releases_outside_the_table(release, expected):
    assert known_as(release) == expected


@pytest.mark.once
def test_order_and_needs_name_real_fixes():
    order = [fix.name for fix in fixes()]
    assert len(set(order)) == len(order)
    for fix in fixes():
        assert set(fix.outside) <= set(order[: order.index(fix.name)])
        assert set(fix.needs) <= set(order)
