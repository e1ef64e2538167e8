"""Start-up, and what an import looks like with the hook in place."""

import pkgutil
import sys
import sysconfig
import types
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay import wrapping
from harness import ROOT, STOCK, fresh, sh

SITE = sysconfig.get_path("purelib")


def test_a_process_without_cutlass_imports_only_the_start_up_module():
    modules = sh(sys.executable, "-c", "import sys, json; print(*sys.modules)").stdout.split()
    assert [name for name in modules if name.startswith(("cutlass", "click", "cuda"))] == []
    assert "_cutlass_dsl_fixed_startup" in modules


def test_asking_what_is_active_does_not_import_the_dsl():
    def scenario():
        import sys

        import cutlass_dsl_fixed

        before = cutlass_dsl_fixed.active()
        imported = [name for name in sys.modules if name.split(".")[0] in ("cutlass", "cuda") and "._fixes" not in name]
        import cutlass.cute  # noqa: F401

        return imported, "argv" in before, before == cutlass_dsl_fixed.active()

    assert fresh(scenario, cold=True).value == ([], True, True)


def test_a_healthy_install_is_silent_and_writes_no_variable():
    def scenario():
        import sys

        written = []
        sys.addaudithook(lambda event, args: written.append(args[0]) if event == "os.putenv" else None)
        import kernels as k

        k.compile_scale().export_to_c(".", "k")
        return [name for name in written if b"CUT" in name], "click" in sys.modules

    done = fresh(scenario, cold=True)
    assert (done.value, done.stdout, done.stderr) == (([], False), "", "")


def test_a_wrapped_module_is_an_ordinary_one():
    def scenario():
        import copy
        import importlib.util
        import pickle
        import sys

        unimported = importlib.util.find_spec("cutlass.cute.export.aot_config")
        import wrappers

        loaders = set()
        for module in [sys.modules["cutlass"], *(importlib.import_module(name) for name, _ in wrappers.PLACES)]:
            spec = pickle.loads(pickle.dumps(copy.deepcopy(module.__spec__)))
            loaders |= {type(module.__loader__).__name__, type(spec.loader).__name__}
        return loaders, pickle.loads(pickle.dumps(copy.deepcopy(unimported))).name

    assert fresh(scenario).value == ({"SourceFileLoader"}, "cutlass.cute.export.aot_config")


@pytest.mark.once
def test_install_serves_where_no_pth_file_runs():
    start = f"import sys; sys.path += [{str(ROOT / 'python')!r}, {SITE!r}]; "
    start += "from cutlass_dsl_fixed import active, install; "
    check = (
        "import cutlass; print(bool(active())); install(); print(cutlass.runtime.find_runtime_libraries.__wrapped__)"
    )
    early = sh(sys.executable, "-S", "-c", f"{start}install(); install(); {check}")
    assert early.stdout.startswith("True\n<function find_runtime_libraries")

    # As in a notebook that was started before the install.
    packages = f"{SITE}/nvidia_cutlass_dsl/dsl_packages"
    late = sh(sys.executable, "-S", "-c", f"{start}sys.path.append({packages!r}); {check}", check=False)
    assert late.stdout == "False\n"
    assert "cutlass was imported before cutlass_dsl_fixed.install()" in late.stderr


@pytest.mark.once
@pytest.mark.full
def test_one_finder_however_often_site_runs_and_nothing_is_wrapped_twice():
    def scenario():
        import importlib.util
        import site
        import sys

        class Delegating:
            asking = False

            def find_spec(self, name, path, target=None):
                if self.asking or not name.startswith("cutlass"):
                    return None
                self.asking = True
                try:
                    return importlib.util.find_spec(name)
                finally:
                    self.asking = False

        site.addsitedir(site.getsitepackages()[0])
        del sys.modules["_cutlass_dsl_fixed_startup"]
        site.addsitedir(site.getsitepackages()[0])
        sys.meta_path.insert(1, Delegating())
        import wrappers

        layers = sum(len(wrappers.layers(place)) - 1 for place in wrappers.PLACES)
        return str(sys.meta_path).count("CutlassDslFixedFinder"), layers - len(wrappers.PLACES)

    assert fresh(scenario, cold=True).value == (1, 0)


@pytest.mark.once
def test_the_start_file_names_what_the_pth_file_calls():
    entry = (ROOT / "python/cutlass_dsl_fixed.start").read_text().strip()
    assert callable(pkgutil.resolve_name(entry))
    assert f"{entry.replace(':', '.')}()" in (ROOT / "python/cutlass_dsl_fixed.pth").read_text()


@pytest.mark.once
def test_off_linux_everything_imports_and_nothing_happens():
    code = f"""
import sys
sys.path += [{str(ROOT / "python")!r}, {SITE!r}]
import click, concurrent.futures.process, ctypes, importlib, multiprocessing.connection, os, pkgutil, signal, sysconfig
import shutil
sysconfig.get_config_vars()
sys.platform = "win32"
sys.modules.update(fcntl=None, resource=None, pwd=None)
del os.fork, os.register_at_fork, os.sched_getaffinity, os.uname, signal.SIGKILL, signal.SIGRTMIN
import _cutlass_dsl_fixed_startup as startup, cutlass_dsl_fixed as ours
startup.install()
ours.install()
for module in pkgutil.walk_packages(ours.__path__, "cutlass_dsl_fixed."):
    # What a compile runs needs the DSL, which exists only for Linux. The commands import what they use of it.
    is_for_compiles = any(f".{{name}}." in module.name for name in ("baking", "cache", "ir", "upstream"))
    if not (is_for_compiles or module.name.endswith(("__main__", "trial_kernel"))):
        importlib.import_module(module.name)
print(startup.is_installed(), len(ours.active()))
"""
    assert sh(sys.executable, "-S", "-c", code).stdout == "False 0\n"


@pytest.mark.once
def test_another_package_called_cutlass_is_left_alone():
    Path("cutlass").mkdir()
    Path("cutlass/__init__.py").touch()
    Path("cutlass/runtime.py").write_text("name = 'theirs'")
    done = sh(sys.executable, "-c", "import cutlass.runtime as r, cutlass_dsl_fixed as f; print(r.name, *f.active())")
    assert (done.stdout, done.stderr) == ("theirs\n", "")


def test_warnings_can_be_caught_or_ignored_and_never_raise():
    def scenario():
        import warnings

        from cutlass_dsl_fixed.util.messages import warn_once

        for action in ("error", "ignore"):
            warnings.simplefilter(action)
            warn_once(f"under {action}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warn_once("caught")
        return [issubclass(each.category, RuntimeWarning) for each in caught]

    done = fresh(scenario, **STOCK)
    assert (done.value, done.stderr.count("CuTe DSL: "), "under error" in done.stderr) == ([True], 1, True)


@pytest.mark.once
def test_replace_reaches_every_kind_of_member():
    class Owner:
        method, static, of_class = (lambda self: "m"), staticmethod(lambda: "s"), classmethod(lambda cls: cls.__name__)
        value = property(lambda self: self.kept, lambda self, new: vars(self).update(kept=new))

    def shout(function):
        return lambda *arguments: function(*arguments).upper()

    module = types.SimpleNamespace(Owner=Owner, function=lambda: "f")
    for name in ("function", "Owner.method", "Owner.static", "Owner.of_class", "Owner.value"):
        wrapping.replace(module, name, shout)
    wrapping.replace(module, "Owner.value.setter", lambda setter: lambda self, new: setter(self, new * 2))
    owner = Owner()
    owner.value = "v"
    results = module.function(), owner.method(), owner.static(), owner.of_class(), owner.value
    assert results == ("F", "M", "S", "OWNER", "VV")
