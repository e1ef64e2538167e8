import os
import shutil
import sys
from pathlib import Path

import pytest

from cutlass_dsl_fixed.wheels import flavour_choice
from cutlass_dsl_fixed.wheels.installation import Installation, InstallationError
from harness import INSTALLATION, RELEASE, fresh, sh


def flavours_in_use():
    import re

    import kernels as k

    k.compile_scale().export_to_c(".", "k")
    k.load_module("k.o")
    return re.findall(r"[./]cu(1\d)[./]", " ".join(k.mapped("_cutlass_ir.") + k.mapped("libcute_dsl_runtime")))


@pytest.mark.parametrize("number", ["12", "13"])
def test_compiler_and_runtime_are_of_one_flavour(number):
    done = fresh(flavours_in_use, CUTLASS_DSL_FIXED_CUDA=number)
    assert (done.value, done.stderr) == ([number, number], "")


@pytest.mark.parametrize("typed", ["12", "cu12", " '12'\r", "12.8", "CUDA 12"])
def test_spellings(typed, monkeypatch):
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CUDA", typed)
    assert flavour_choice.choose(INSTALLATION).flavour == 12


@pytest.mark.parametrize(("driver", "expected"), [(None, 13), (12080, 12), (13000, 13), (14000, 13)])
def test_the_driver_decides(driver, expected, monkeypatch):
    monkeypatch.setattr(flavour_choice, "driver_version", lambda: driver)
    assert flavour_choice.choose(INSTALLATION).flavour == expected


def test_a_driver_too_old_for_any_flavour(monkeypatch):
    monkeypatch.setattr(flavour_choice, "driver_version", lambda: 11080)
    with pytest.raises(InstallationError, match=r"supports CUDA 11\.8.*CUTLASS_DSL_FIXED_CUDA=12"):
        flavour_choice.choose(INSTALLATION)


def test_a_value_that_means_nothing():
    done = sh(sys.executable, "-c", "import cutlass", check=False, CUTLASS_DSL_FIXED_CUDA="newest")
    assert "CUTLASS_DSL_FIXED_CUDA='newest' names no CUDA build of the DSL. Use 12 or 13" in done.stderr


def test_a_wheel_left_from_an_older_release(copy_of_venv, monkeypatch):
    copy_of_venv.relabel("cu13", "4.5.0")
    done = fresh(flavours_in_use, python=copy_of_venv.python)
    assert done.value == ["12", "12"]
    assert done.stderr.count(f" 'nvidia-cutlass-dsl[cu13]=={RELEASE}'") == 1
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CUDA", "13")
    with pytest.raises(InstallationError, match=r"left from 4\.5\.0"):
        flavour_choice.choose(Installation(str(copy_of_venv.cutlass)))


def test_cu12_alone(copy_of_venv, monkeypatch):
    shutil.rmtree(copy_of_venv.nvidia / "cu13")
    installation = Installation(str(copy_of_venv.cutlass))
    os.unlink(installation.compilers()[13])
    done = fresh(flavours_in_use, python=copy_of_venv.python)
    assert (done.value, done.stderr) == (["12", "12"], "")
    for driver, is_offered in {None: False, 12080: False, 13000: True}.items():
        monkeypatch.setattr(flavour_choice, "driver_version", lambda driver=driver: driver)
        offer = flavour_choice.offer_of_cuda_13(installation, flavour_choice.choose(installation))
        assert (f"[cu13]=={RELEASE}" in (offer or "")) == is_offered
    monkeypatch.setenv("CUTLASS_DSL_FIXED_CUDA", "13")
    with pytest.raises(InstallationError, match=r"cu13 build of the DSL is not installed\. Run: .*pip install"):
        flavour_choice.choose(installation)


@pytest.mark.once
@pytest.mark.parametrize(
    ("made_by", "command"), [("uv = 0.9.0", "uv pip install"), ("command = venv", " -m pip install")]
)
def test_a_remedy_names_the_installer_that_made_the_environment(made_by, command, monkeypatch):
    Path("pyvenv.cfg").write_text(f"home = /usr/bin\n{made_by}\n")
    monkeypatch.setattr(sys, "prefix", os.getcwd())
    assert command in INSTALLATION.install_command(13)
