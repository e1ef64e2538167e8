"""Pythons, installs and import hooks under which stock runs."""

import py_compile
import sys
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import RELEASE, STOCK, fresh, sh

HOPPER = {"CUTE_DSL_ARCH": "sm_90a", "CUTLASS_DSL_FIXED_CACHE": "1"}
NEEDED = {fix.name for fix in fixes() if fix.targets_on(RELEASE)} - {"skip-trace"}
LATE_MODULE = "cutlass.cutlass_dsl.tvm_ffi_provider"


def under_a_hook(pattern, first, then):
    """It loads modules with a loader of its own, as typeguard's does, and its `target` has no default."""
    import importlib
    import re
    import sys
    from importlib.machinery import PathFinder, SourceFileLoader

    loaded = []

    class Loader(SourceFileLoader):
        def exec_module(self, module):
            loaded.append(self.name)
            super().exec_module(module)

    class Hook:
        def find_spec(self, name, path, target):
            spec = PathFinder.find_spec(name, path) if re.fullmatch(pattern, name) else None
            if spec and type(spec.loader) is SourceFileLoader:
                spec.loader = Loader(name, spec.origin)
                return spec
            return None

    importlib.import_module(first)
    sys.meta_path.insert(0, Hook())
    importlib.import_module(then)
    import cutlass_dsl_fixed
    import kernels as k

    k.compile_scale()
    active = cutlass_dsl_fixed.active()
    import wrappers
    from cutlass_dsl_fixed.overlay.catalogue import fixes

    # A fix is on at all of its targets or at none.
    wanted = wrappers.places_for(fix for fix in fixes() if fix.name in active)
    assert [place for place in wrappers.PLACES if wrappers.is_fixed(place) != (place in wanted)] == []
    steps = [(fix, each.function) for fix in fixes() for each in fix.targets if hasattr(each.function, "is_on")]
    assert [fix.name for fix, step in steps if step.is_on and fix.is_in_use() and fix.name not in active] == []
    assert loaded
    return set(active) or None


def test_a_hook_that_takes_the_dsls_modules_still_loads_them_and_every_fix_is_on():
    done = fresh(under_a_hook, r"cutlass\..*", "sys", "cutlass", cold=True, **HOPPER)
    assert (done.value, done.stderr) == (NEEDED, "")


def test_a_hook_that_takes_the_package_itself_costs_the_fixes_that_it_kept_out():
    done = fresh(under_a_hook, r"cutlass(\..*)?", "sys", "cutlass", cold=True, **HOPPER)
    assert ("import-time" in done.value, "argv" in done.value) == (False, True)
    assert done.stderr.count("another import hook loaded cutlass") == 1


def test_a_hook_that_comes_later_takes_whole_fixes_off():
    done = fresh(under_a_hook, LATE_MODULE, "cutlass", LATE_MODULE, cold=True, **HOPPER)
    assert ("compile-cache" in done.value, "argv" in done.value) == (False, True)
    assert [name for name in NEEDED - done.value if name not in done.stderr] == []


@pytest.mark.once
def test_switched_off_nothing_of_ours_is_imported():
    Path("cutlass_dsl_fixed.py").write_text("raise SystemExit('imported')")
    program = "import cutlass, sys; print('CutlassDslFixedFinder' in str(sys.meta_path))"
    assert sh(sys.executable, "-c", program, **STOCK).stdout == "False\n"
    later = "import os; os.environ['CUTLASS_DSL_FIXED'] = ' Off'; import cutlass\n"
    later += "del os.environ['CUTLASS_DSL_FIXED']; import cutlass.cute.export.aot_config"
    assert sh(sys.executable, "-c", later).stderr == ""


def test_an_install_without_sources(copy_of_venv):
    def scenario():
        import cutlass_dsl_fixed
        import kernels as k

        k.compile_scale()
        return set(cutlass_dsl_fixed.active())

    for source in list(copy_of_venv.cutlass.rglob("*.py")):
        # The DSL reads the source of its own jit functions.
        if source.name == "__init__.py" or "base_dsl" in source.parts:
            py_compile.compile(source, f"{source}c", doraise=True)
            source.unlink()
    done = fresh(scenario, python=copy_of_venv.python, **HOPPER)
    assert (done.value, done.stderr) == (NEEDED, "")


def test_collections_at_any_moment_of_a_compile():
    """Free-threaded Python 3.14 may collect a temporary copy of a function while it runs."""

    def scenario():
        import gc

        import kernels as k
        from cutlass_dsl_fixed.util.overrides import with_globals

        def collects():
            gc.collect()
            return NAME  # noqa: F821

        gc.set_threshold(200, 0)
        return with_globals(collects, NAME="kept")(), callable(k.compile_scale())

    assert fresh(scenario, **HOPPER).value == ("kept", True)
