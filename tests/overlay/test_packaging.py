"""Every way to install, beside an old release that must stay as it is. These reach the package index."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import ROOT, Venv, fresh, sh

NEEDED = {fix.name for fix in fixes() if fix.targets_on("4.7.0")} - {"skip-trace"}
WITH_THE_CACHE = {"CUTLASS_DSL_FIXED_CACHE": "1"}

pytestmark = [pytest.mark.once, pytest.mark.full]


def is_fixed():
    import os

    import cutlass

    assert (cutlass.__version__, cutlass.CUDA_VERSION.major) == ("4.7.0", 12)
    return "CUTE_DSL_LIBS" not in os.environ


def exports_for_another_arch(folder=None):
    """Returns the fixes that are on, and the folder that they came from."""
    import sys
    from pathlib import Path

    sys.path[:0] = [folder] if folder else []
    import cutlass_dsl_fixed

    if folder:
        cutlass_dsl_fixed.install()
    import kernels as k

    k.compile_scale("--gpu-arch sm_80").export_to_c(".", "k")
    return set(cutlass_dsl_fixed.active()), Path(k.cutlass._fixes.__file__).parents[1].name


@pytest.fixture
def source():
    """A git repository of the working tree."""
    for name in ("python", "docs"):
        shutil.copytree(ROOT / name, f"source/{name}", symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, "source")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Source"]):
        sh("git", *command, cwd="source")
    sh(sys.executable, "-m", "uv", "build", "--python", sys.executable, "source", "-o", "dist")
    return Path("source").absolute()


def test_each_kind_of_install_and_its_removal(source, tmp_path):
    def others():
        return [line for line in old.uv_pip("freeze").stdout.splitlines() if line.startswith(("nvidia", "cuda"))]

    old = Venv(tmp_path / "old")
    old.uv_pip("install", "--compile-bytecode", "nvidia-cutlass-dsl==4.7.0", "cuda-python<13")
    before = others()
    (wheel,), (sdist,) = Path("dist").glob("*.whl"), Path("dist").glob("*.tar.gz")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.lstrip("_")[:17] for name in names} == {"cutlass_dsl_fixed"}
    assert {"cutlass_dsl_fixed.pth", "cutlass_dsl_fixed.start", "_cutlass_dsl_fixed_startup.py"} <= set(names)
    pip = [sys.executable, "-m", "pip", "--python", old.python]
    for install, home in (
        (lambda: sh(*pip, "install", wheel), "cutlass.d"),
        (lambda: sh(*pip, "install", sdist), "cutlass.d"),
        (lambda: old.uv_pip("install", f"git+{source.as_uri()}"), "cutlass.d"),
        (lambda: old.uv_pip("install", "-e", source), "cutlass"),
    ):
        install()
        assert others() == before
        assert fresh(is_fixed, python=old.python).value is True
        done = fresh(exports_for_another_arch, python=old.python, **WITH_THE_CACHE)
        assert (done.value, done.stderr) == ((NEEDED, home), "")
        assert "4.7.0, cu12" in sh(old.folder / "bin/cutlass-dsl-fixed", "config", "--version").stdout
        old.uv_pip("uninstall", "cutlass-dsl-fixed")
        done = fresh(is_fixed, python=old.python)
        assert (done.value, done.stderr) == (False, "")


def test_in_a_target_folder_where_no_pth_file_runs(source, tmp_path):
    bare, folder = Venv(tmp_path / "bare"), str(tmp_path / "target")
    bare.uv_pip("install", "--target", folder, source, "nvidia-cutlass-dsl==4.7.0")
    done = fresh(exports_for_another_arch, folder, python=bare.python, **WITH_THE_CACHE)
    assert (done.value, done.stderr) == ((NEEDED, "cutlass.d"), "")


def test_installed_before_the_dsl(source, tmp_path):
    new = Venv(tmp_path / "new")
    new.uv_pip("install", "--no-deps", source)
    assert sh(new.python, "-c", "pass").stderr == ""
    new.uv_pip("install", "nvidia-cutlass-dsl==4.7.0")
    assert fresh(is_fixed, python=new.python).value is True
