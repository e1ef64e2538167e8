import json
import os
import sys
import sysconfig
from pathlib import Path

import pytest

from c_tools import FLAVOUR, RUNTIME, shared_library
from cutlass_dsl_fixed.overlay.catalogue import fixes
from cutlass_dsl_fixed.wheels.installation import Installation
from harness import RELEASE, ROOT, STOCK, cli, sh
from played_gpus import write_record


def report(*flags, **options):
    done = cli("doctor", "--json", *flags, check=False, **options)
    result = json.loads(done.stdout)
    assert done.returncode == bool(result["problems"])
    return result


def test_a_healthy_install():
    result = report("--check", CUTLASS_DSL_FIXED_CACHE=1)
    assert (result["problems"], result["release"], result["runtime"]) == ([], RELEASE, str(RUNTIME))
    assert result["steps"] == dict.fromkeys(
        ["import", "compile", "export", "link", "static link", "TVM-FFI", "cache miss", "cache hit"], "ok"
    )
    states = {fix.name: "on" if RELEASE in fix.releases else "not needed" for fix in fixes()}
    assert result["fixes"] == states | {"skip-trace": "off"}


@pytest.mark.once
def test_it_says_why_the_cache_is_on_and_whether_it_saves():
    state = report()["cache"]
    assert (state["level"], state["is_default"], state["is_saving"]) == ("on", True, True)
    Path("a file").touch()
    settings = {"XDG_CACHE_HOME": os.path.abspath("a file"), "CUTLASS_DSL_FIXED_CACHE": 1}
    result = report(**settings)
    assert (result["cache"]["is_default"], result["cache"]["is_saving"]) == (False, False)
    assert "on, but " in cli("doctor", check=False, **settings).stdout


@pytest.mark.once
def test_the_screen_gives_each_entry_a_verdict():
    library = shared_library("libmine.so")
    done = cli("doctor", check=False, CUTE_DSL_LIBS=f"/gone.so:{library}", NO_COLOR="")
    assert done.returncode == 1
    for text in ("/gone.so: skipped: does not exist", f"{library}: loaded", "unset the variable", RELEASE):
        assert text in done.stdout
    assert "\x1b" not in done.stdout
    assert len(done.stdout.splitlines()) <= 35  # A third of them name the fixes.


@pytest.mark.once
@pytest.mark.full
def test_settings():
    assert set(report(**STOCK)["fixes"].values()) <= {"off", "not needed"}
    (problem,) = report(CUTLASS_DSL_FIXED_CUDA="11")["problems"]
    assert "Use 12 or 13" in problem
    (problem,) = report("--check", CC="no-such-compiler")["problems"]
    assert "Install a C compiler" in problem


@pytest.mark.once
def test_it_works_when_the_import_is_broken(copy_of_venv):
    compiler = Installation(str(copy_of_venv.cutlass)).compilers()[FLAVOUR]
    with open(compiler, "rb") as whole:
        start = whole.read(1_000_000)
    os.unlink(compiler)
    with open(compiler, "wb") as half:
        half.write(start)
    (problem,) = report(python=copy_of_venv.python)["problems"]
    assert problem.startswith(f"nvidia-cutlass-dsl-libs-cu{FLAVOUR} {RELEASE} is damaged: {compiler} has 1000000 bytes")

    copy_of_venv.relabel("cu13", "4.5.0")
    result = report(python=copy_of_venv.python)
    assert result["flavour"] == "cu12"
    assert "left from 4.5.0" in result["problems"][0]

    copy_of_venv.cutlass.rename(copy_of_venv.cutlass.with_name("gone"))
    (problem,) = report(python=copy_of_venv.python)["problems"]
    assert f"nvidia-cutlass-dsl-libs-core {RELEASE} is damaged" in problem


@pytest.mark.once
def test_packages_that_no_release_satisfies():
    for name, wanted in [("old", "<4.6.1"), ("new", ">=4.6.1"), ("idle", "==1; extra == 'x'"), ("bad", "=?")]:
        os.makedirs(f"site/{name}-1.dist-info")
        fields = f"Name: {name}\nVersion: 1\nRequires-Dist: nvidia-cutlass-dsl{wanted}\n"
        Path(f"site/{name}-1.dist-info/METADATA").write_text(fields)
    for name, damaged in [("nameless", b"Summary: cutlass\n"), ("garbled", b"\xff cutlass")]:
        os.makedirs(f"site/{name}-1.dist-info")
        Path(f"site/{name}-1.dist-info/METADATA").write_bytes(damaged)
    result = report(PYTHONPATH="site")
    (problem,) = result["problems"]
    for words in ("old 1 requires nvidia-cutlass-dsl<4.6.1", "new 1 requires", "No supported release suits"):
        assert words in problem
    assert "idle" not in problem
    assert result["remedies"] == []


@pytest.mark.once
def test_it_reports_that_packaging_is_missing():
    os.makedirs("site/packaging")
    Path("site/packaging/__init__.py").write_text("raise ModuleNotFoundError(\"No module named 'packaging'\")")
    result = report(PYTHONPATH="site")
    (command,) = result["remedies"]
    assert result["problems"][0] == f"No module named 'packaging', so requirements go unchecked. Run: {command}"
    assert command.endswith("--no-deps packaging")


@pytest.mark.once
def test_it_names_what_is_turned_off_and_each_wrong_setting():
    settings = {"CUTLASS_DSL_FIXED_DISABLE": " Arch, signals,agrv", "CUTLASS_DSL_FIXED_GPU": "gone.json"}
    result = report(**settings)
    assert result["turned_off"] == {
        **dict.fromkeys(["arch", "signals"], "CUTLASS_DSL_FIXED_DISABLE names it"),
        **dict.fromkeys(["gpu-facts", "lazy-cuda"], "it needs 'arch'"),
    }
    assert {result["fixes"][name] for name in result["turned_off"]} == {"off"}
    assert "signals: CUTLASS_DSL_FIXED_DISABLE names it" in cli("doctor", check=False, **settings).stdout
    unknown_fix, missing_file = result["problems"]
    assert "no such fix: agrv" in unknown_fix
    assert "gone.json, which is missing" in missing_file


@pytest.mark.once
@pytest.mark.full
def test_the_check_compiles_for_the_stated_arch():
    record = write_record("h200.json", "sm_90", 132)
    result = report("--check", CUTE_DSL_ARCH="sm_9", CUTLASS_DSL_FIXED_GPU=record)
    (problem,) = result["problems"]
    assert "CUTE_DSL_ARCH=sm_9 names no arch" in problem
    assert "reinstall" not in problem
    assert result["recorded_gpus"] == {record: "h200 (sm_90)"}


@pytest.mark.once
@pytest.mark.full
def test_the_check_fails_where_the_cache_cannot_be_written():
    Path("a file").touch()
    (problem,) = report("--check", CUTLASS_DSL_FIXED_CACHE=1, CUTE_DSL_CACHE_DIR="a file/cache")["problems"]
    assert "a file/cache" in problem
    assert "Set CUTE_DSL_CACHE_DIR" in problem


@pytest.mark.once
def test_a_directory_on_pythonpath():
    sh(sys.executable, "-m", "venv", "--without-pip", "bare")
    site = sysconfig.get_path("purelib")
    path = os.pathsep.join([site, str(ROOT / "python")])
    result = json.loads(
        sh("bare/bin/python", "-m", "cutlass_dsl_fixed", "doctor", "--json", check=False, PYTHONPATH=path).stdout
    )
    (problem,) = result["problems"]
    assert problem.startswith(f"the DSL is in {site},")
    assert "until the program calls cutlass_dsl_fixed.install()" in problem
    assert (result["release"], result["steps"], result["remedies"]) == (RELEASE, {"import": "ok"}, [])
    assert "on" not in result["fixes"].values()


@pytest.mark.once
def test_cuda_13_is_offered_to_a_driver_that_runs_it(stand_in):
    done = cli("doctor", LD_LIBRARY_PATH=stand_in, GPUS="90:132", CUTLASS_DSL_FIXED_CUDA=12)
    assert "also runs cu13, whose ptxas is newer. To use it, unset CUTLASS_DSL_FIXED_CUDA." in done.stdout
    assert "No problems found" in done.stdout
