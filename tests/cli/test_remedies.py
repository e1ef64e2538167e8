"""Break a real install in each way, run the command that `doctor` prints, and find it healthy.

Each test makes one environment, which every remedy leaves whole for the next damage. Installers link files from their
caches, so a file is unlinked before anything is written in its place.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import ROOT, sh

pytestmark = [pytest.mark.full, pytest.mark.once]

DSL, RELEASE, EARLIER = "nvidia-cutlass-dsl", "4.9.0", "4.8.1"


class Environment:
    def __init__(self, kind, folder, wheel):
        self.kind, self.folder, self.python = kind, folder, folder / ".venv/bin/python"
        folder.mkdir()
        if kind == "pip":
            sh(sys.executable, "-m", "venv", folder / ".venv")
        else:
            sh("uv", "venv", "--python", sys.executable, folder / ".venv")
        if kind == "uv project":
            python = "{}.{}".format(*sys.version_info)
            project = f'[project]\nname = "mine"\nversion = "1"\nrequires-python = "=={python}.*"\n'
            (folder / "pyproject.toml").write_text(project)
        self.add(f"{DSL}=={RELEASE}", wheel)
        (self.site,) = folder.glob(".venv/lib/python*/site-packages")
        self.cutlass = self.site / "nvidia_cutlass_dsl/dsl_packages/cutlass"

    def pip(self, action, *arguments, **variables):
        if self.kind == "pip":
            return sh(self.python, "-m", "pip", action, *(["-y"] if action == "uninstall" else []), *arguments)
        return sh("uv", "pip", action, "--python", self.python, *arguments, **variables)

    def add(self, *requirements):
        if self.kind == "uv project":
            return sh("uv", "add", "--project", self.folder, *requirements)
        return self.pip("install", *requirements)

    def report(self, *flags):
        done = sh(self.python.with_name("cutlass-dsl-fixed"), "doctor", "--json", *flags, check=False)
        assert done.stderr == ""
        return json.loads(done.stdout)

    def is_cured(self, words, *flags):
        report = self.report(*flags)
        (problem,), (command,) = report["problems"], report["remedies"]
        assert words in problem
        assert problem.endswith(command)
        sh("sh", "-c", command)
        if self.kind == "uv project":
            sh("uv", "sync", "--project", self.folder)
        assert self.report(*flags)["problems"] == [], problem
        return problem


def replace(path, change):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(change(content))


def an_emptied_init(it):
    replace(it.cutlass / "__init__.py", lambda _: b"")
    it.is_cured(f"{DSL}-libs-core {RELEASE} is damaged")


def a_half_copied_compiler_and_a_lost_folder(it):
    replace(next(it.cutlass.glob("_mlir/_mlir_libs/_cutlass_ir.cu12.*")), lambda content: content[:1_000_000])
    shutil.rmtree(it.cutlass / "base_dsl")
    assert f"{DSL}-libs-core" in it.is_cured(f"{DSL}-libs-cu12 {RELEASE} is damaged")


def other_contents_of_the_same_size(it):
    replace(it.cutlass / "cute/core.py", lambda content: b"?" + content[1:])
    it.is_cured("core.py has other contents")


def damage_that_only_the_check_sees(it):
    replace(it.cutlass / "torch.py", lambda content: b"?" + content[1:])
    it.is_cured("torch.py has other contents", "--check")


def a_lost_record(it):
    next(it.site.glob("nvidia_cutlass_dsl_libs_core-*/RECORD")).unlink()
    (it.cutlass / "cute/core.py").unlink()
    it.is_cured("the RECORD is missing")


def nvidias_lost_pth_file(it):
    (it.site / "nvidia_cutlass_dsl_packages.pth").unlink()
    it.is_cured(f"{DSL} {RELEASE} is damaged")


def our_lost_pth_file(it):
    for name in ("cutlass_dsl_fixed.pth", "cutlass_dsl_fixed.start"):
        (it.site / name).unlink()
    it.is_cured("cutlass_dsl_fixed.pth did not run")


def an_uninstalled_wheel(it):
    it.pip("uninstall", f"{DSL}-libs-base")
    it.is_cured(f"{DSL}-libs-base is not installed")


def a_wheel_of_another_release(it):
    it.pip("install", "--no-deps", f"{DSL}-libs-core=={EARLIER}")
    it.is_cured(f"{DSL}-libs-core is left from {EARLIER}")


def a_damaged_dependency(it):
    replace(it.site / "typing_extensions.py", lambda _: b"")
    it.is_cured("typing-extensions")


def an_uninstalled_dependency(it):
    it.pip("uninstall", "typing-extensions")
    it.is_cured("The DSL needs typing-extensions")


def a_file_named_cutlass(it):
    Path("cutlass.py").touch()
    assert "install --" not in it.is_cured(f"{os.getcwd()}/cutlass.py is not the CuTe DSL")


def an_old_tvm_ffi(it):
    it.add("apache-tvm-ffi==0.1.9")
    it.is_cured("apache-tvm-ffi 0.1.9 is too old", "--check")


def damage_that_reaches_uvs_cache(it):
    if it.kind == "uv":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("UV_CACHE_DIR", str(it.folder / "its own cache"))
            it.pip("install", "--reinstall", "--no-deps", f"{DSL}-libs-core=={RELEASE}", UV_LINK_MODE="hardlink")
            (cached,) = it.folder.glob("its own cache/archive*/*/nvidia_cutlass_dsl/dsl_packages/cutlass/torch.py")
            cached.write_text("")
            it.is_cured("torch.py has 0 bytes")


def a_library_that_wants_another_release(it):
    metadata = it.site / "picky-1.0.dist-info"
    metadata.mkdir()
    requirement = f"Requires-Dist: nvidia_cutlass_dsl (>=4.8,<{RELEASE})"
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: picky\nVersion: 1.0\n{requirement}\n")
    (metadata / "RECORD").write_text("picky-1.0.dist-info/METADATA,,\npicky-1.0.dist-info/RECORD,,\n")
    it.is_cured(f"Every package here accepts 4.8.0, {EARLIER}.")
    assert it.report()["release"] == EARLIER
    shutil.rmtree(metadata, ignore_errors=True)


def an_unsupported_release(it):
    it.pip("uninstall", *it.report()["wheels"])
    it.pip("install", f"{DSL}==4.5.3")
    it.is_cured("CuTe DSL 4.5.3 is unsupported")


EVERY_WAY = [
    an_emptied_init,
    a_half_copied_compiler_and_a_lost_folder,
    other_contents_of_the_same_size,
    damage_that_only_the_check_sees,
    a_lost_record,
    nvidias_lost_pth_file,
    our_lost_pth_file,
    an_uninstalled_wheel,
    a_wheel_of_another_release,
    a_damaged_dependency,
    an_uninstalled_dependency,
    a_file_named_cutlass,
    an_old_tvm_ffi,
    damage_that_reaches_uvs_cache,
    a_library_that_wants_another_release,
    an_unsupported_release,
]
# A project differs from uv's other environments only in what `uv sync` may undo.
IN_A_PROJECT = [an_emptied_init, a_wheel_of_another_release, an_old_tvm_ffi, a_library_that_wants_another_release]


@pytest.mark.parametrize("kind", ["pip", "uv", "uv project"])
def test_each_remedy_cures(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")  # For uv.
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.delenv("XDG_CACHE_HOME")  # pip's cache saves each download but the first.
    monkeypatch.setenv("PIP_COMPILE", "0")  # Most of what it installs is never imported.
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", str(tmp_path / "cache"))
    sh("uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
    try:
        environment = Environment(kind, tmp_path / "an environment", *tmp_path.glob("*.whl"))
        for break_and_cure in IN_A_PROJECT if kind == "uv project" else EVERY_WAY:
            break_and_cure(environment)
    finally:
        shutil.rmtree(tmp_path / "an environment", ignore_errors=True)
