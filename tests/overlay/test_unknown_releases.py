"""On a release that we do not know, a fix stays on while it fits, and does no harm when it does not."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from cutlass_dsl_fixed.wheels.releases import RELEASES
from harness import INSTALLATION, RELEASE, ROOT, SEARCH_PATH, STOCK, cli, fresh, run_python, script_for

HOPPER = {"CUTE_DSL_ARCH": "sm_90a"}
AS_UNKNOWN = {"PYTHONPATH": f"{ROOT}/tests/support/as_unknown:{SEARCH_PATH}", **HOPPER}
# The fixes that each release loses when it gets the plan of the one before it.
LOST = {
    "4.8.0": ["checked-arguments", "scalar-arguments"],
    "4.8.1": ["module-path"],
    "4.9.0": ["bool-operands", "runtime-libs"],
}
DISABLED = "so they are disabled"


def needed_on(release):
    return {fix.name for fix in fixes() if fix.targets_on(release)} - {"skip-trace"}


def everyday_work():
    import cutlass_dsl_fixed
    import everyday
    from cutlass_dsl_fixed.overlay.hook import current_plan

    assert everyday.run() == everyday.EXPECTED
    return sorted(cutlass_dsl_fixed.active()), current_plan().reasons, cutlass_dsl_fixed.cache.stats()["hit"]["count"]


def test_taken_for_unknown_this_release_loses_nothing_and_the_cache_hits():
    first, second = (fresh(everyday_work, **AS_UNKNOWN, PLAN_OF=RELEASE, XDG_CACHE_HOME=os.getcwd()) for _ in "12")
    assert (first.value[:2], DISABLED in first.stderr) == ((sorted(needed_on(RELEASE)), {}), False)
    assert second.value[2] > first.value[2]


@pytest.mark.full
@pytest.mark.parametrize("kind", ["python_meaning", "unsigned"])
def test_fixes_that_look_at_their_callers_work_under_a_guard(kind):
    program = ROOT / f"tests/language/programs/{kind}.py"
    assert run_python(program, **AS_UNKNOWN, PLAN_OF=RELEASE).stderr.endswith("\nOK\n")


@pytest.mark.once
def test_few_fixes_are_lost_over_all_releases():
    lost = [name for names in LOST.values() for name in names]
    assert len(lost) <= 10 and "compile-cache" not in lost


@pytest.mark.slow
@pytest.mark.skipif(RELEASES[0] == RELEASE, reason="no supported release comes before this one")
def test_with_the_plan_of_the_release_before_no_program_fails_that_works_on_stock():
    earlier = {**AS_UNKNOWN, "PLAN_OF": RELEASES[RELEASES.index(RELEASE) - 1]}
    _, reasons, _ = fresh(everyday_work, **earlier).value
    assert sorted(reasons) == LOST.get(RELEASE, []), reasons

    def breaks(file):
        def run(**variables):
            os.mkdir(folder := f"{file.stem}-{len(variables)}")
            return run_python(ROOT / "tests/support/observe.py", file, "scenario", check=False, cwd=folder, **variables)

        return (ours := run(**earlier)).returncode and not run(**HOPPER, **STOCK).returncode and ours.stderr

    programs = [
        file for file in sorted(ROOT.glob("tests/fixes/*/test_*.py")) if "\ndef scenario():" in file.read_text()
    ]
    assert len(programs) > 50
    with ThreadPoolExecutor(2) as pool:
        assert {file.name: said for file, said in zip(programs, pool.map(breaks, programs), strict=True) if said} == {}


def next_release(number, *edits):
    """The variables for a copy of the DSL with that number. Each edit is a file, a pattern and its replacement."""
    site = Path("site").absolute()
    root = Path(INSTALLATION.root)

    def link_or_copy(source, target):
        (shutil.copy2 if source.endswith((".py", ".pyc")) else os.symlink)(source, target)

    for entry in filter(Path.is_dir, root.parent.glob("nvidia_cutlass_dsl*")):
        shutil.copytree(entry, site / entry.name.replace(RELEASE, number), copy_function=link_or_copy)
    for file, pattern, text in (("__init__.py", f'"{RELEASE}"', f'"{number}"'), *edits):
        path = site / root.name / "dsl_packages/cutlass" / file
        changed, count = re.subn(pattern, text, path.read_text())
        assert count, pattern
        path.write_text(changed)
    return {"PYTHONPATH": f"{site}:{SEARCH_PATH}", **HOPPER}


NEXT_PATCH, NEXT_SERIES = f"{RELEASE}.post1", "4.99.0"
on_the_newest = pytest.mark.skipif(RELEASES[-1] != RELEASE, reason="edits the newest release into its successor")


@pytest.mark.full
@on_the_newest
def test_a_lost_convenience_is_silent_and_doctor_lists_it():
    variables = next_release(
        NEXT_PATCH,
        ("cute/core.py", r"def is_major\(([^)]*\))", r"def has_a_new_name(\1"),
        ("cute/core.py", r"\Z", "is_major = has_a_new_name\n"),
    )
    done = fresh(everyday_work, **variables)
    reasons = {"nested-modes": "cutlass.cute.core:is_major is gone"}
    assert (done.value[1], DISABLED in done.stderr) == (reasons, False)
    assert json.loads(cli("doctor", "--json", check=False, **variables).stdout)["turned_off"] == reasons


@pytest.mark.full
@on_the_newest
def test_a_renamed_attribute_costs_the_fixes_that_read_it_and_one_warning():
    variables = next_release(NEXT_PATCH, ("base_dsl/jit_executor.py", r"\b_pointer_address_arg_specs\b", "_renamed"))
    done = fresh(everyday_work, **variables)
    assert sorted(done.value[1]) == ["checked-arguments", "scalar-arguments"]
    assert (done.stderr.count(DISABLED), "scalar-arguments" in done.stderr) == (1, True)
    report = json.loads(cli("doctor", "--check", "--json", check=False, **variables).stdout)
    assert "_pointer_address_arg_specs" in report["turned_off"]["scalar-arguments"]
    assert any("scalar-arguments" in problem for problem in report["problems"])


@pytest.mark.full
@on_the_newest
@pytest.mark.parametrize(("number", "outcome"), [(NEXT_PATCH, "direct"), (NEXT_SERIES, "hit")])
def test_only_a_new_series_waits_for_us_to_skip_python(number, outcome):
    def scenario():
        import kernels as k
        from cutlass_dsl_fixed import cache

        k.compile_scale()
        return [name for name, each in cache.stats().items() if each["count"]]

    variables = next_release(number) | {"CUTLASS_DSL_FIXED_CACHE": "direct", "XDG_CACHE_HOME": os.getcwd()}
    script = script_for(scenario)
    runs = [run_python(script, **variables) for _ in "12"]
    assert [(done.stdout.split()[-1], done.stderr) for done in runs] == [("['miss']", ""), (f"['{outcome}']", "")]
    assert bool([*Path().rglob("*.preprocessed")]) == (outcome == "direct")
    report = json.loads(cli("doctor", "--json", check=False, **variables).stdout)
    assert sorted(report["turned_off"]) == ([] if outcome == "direct" else ["preprocessor-cache", "skip-trace"])
