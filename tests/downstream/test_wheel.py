"""examples/python_wheel gives a wheel that PyPI would take, with its own kernels and with quack's."""

import importlib.util
import json
import os
import platform
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from c_tools import NO_BACKTRACE, shared_library
from cutlass_dsl_fixed.gpus.arch_names import capability, runs_on
from harness import ROOT, cli, fresh, needs, sh
from pages import commands_in, shell

GUIDE = "docs/exporting.md"
HERE = Path(__file__).parent
TOOLS = ("scikit_build_core", "auditwheel", "twine")
pytestmark = [
    pytest.mark.full,
    needs("cmake"),
    pytest.mark.skipif(not all(map(importlib.util.find_spec, TOOLS)), reason=f"needs {', '.join(TOOLS)}"),
]
# Stands before NVIDIA's runtime, and plays a GPU that is older than Ampere.
TURING = """
int _cudaGetDevice(int *device) { return *device = 0; }
int _cudaDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute == 75 ? 7 : 5, 0; }
"""


def copy_the_example(kernels=None):
    """`kernels` is a folder whose files replace the example's."""
    for folder in filter(None, [ROOT / "examples/python_wheel", kernels]):
        shutil.copytree(folder, "project", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.whl", "__pycache__"))


def build_and_install(*, archs=None, python=sys.executable):
    """From project/ into site/, with no GPU."""
    variables = {"PIP_NO_INDEX": "1"}
    if python == sys.executable:  # scikit-build-core does not find the CMake package of an editable install.
        variables["CutlassDslFixed_DIR"] = cli("config", "--cmake-dir").stdout.strip()
    variables |= {"CMAKE_ARGS": f"-DCMAKE_CUDA_ARCHITECTURES={archs}" if archs else "", "CUDA_VISIBLE_DEVICES": ""}
    shell(commands_in(GUIDE, "pip wheel"), python=python, **variables)
    (wheel,) = Path().glob("fast_kernels-1.0-py3-none-manylinux*.whl")
    sh(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel)
    return wheel


def test_the_example_is_fit_for_pypi_and_says_what_a_machine_lacks(copy_of_venv):
    def user(played):
        import ctypes
        import sys

        import torch

        if played:
            ctypes.CDLL(played, ctypes.RTLD_GLOBAL)
        import fast_kernels

        errors, x = [], torch.ones(8)
        for function in (fast_kernels.axpy_, torch.compile(fast_kernels.axpy_, fullgraph=True, backend="aot_eager")):
            try:
                function(y=x.clone(), x=x, a=2.0)
            except RuntimeError as error:
                errors.append(str(error))
        return errors, "cutlass" in sys.modules

    # A real install, since scikit-build-core finds the CMake package by an entry point.
    copy_of_venv.remove_this_package()
    copy_of_venv.uv_pip("install", "--no-deps", ROOT)
    Path("examples").symlink_to(ROOT / "examples")
    shell(commands_in(GUIDE, "pip install"), python=copy_of_venv.python, PIP_NO_INDEX="1", PIP_NO_DEPS="1")
    wheel = build_and_install(python=copy_of_venv.python)
    assert "requires no external shared libraries" in sh(sys.executable, "-m", "auditwheel", "show", wheel).stdout
    sh(sys.executable, "-m", "twine", "check", "--strict", wheel)
    with zipfile.ZipFile(wheel) as archive:
        files = [name for name in archive.namelist() if "dist-info" not in name and not name.endswith("/")]
    own = ["__init__.py", "_library.py", "kernels.NOTICE.txt", "kernels.manifest.json", "libkernels.so"]
    assert sorted(files) == [f"fast_kernels/{name}" for name in own]

    manifest = json.loads(Path("site/fast_kernels/kernels.manifest.json").read_text())
    metadata = Path("site/fast_kernels-1.0.dist-info/METADATA").read_text()
    (required,) = re.findall("Requires-Dist: (nvidia.*)", metadata)
    assert Requirement(required) == Requirement("nvidia-cutlass-dsl>=4.7.0,<5")
    gpus = {capability(name) for name in fresh(archs_of_the_dsl).value}
    unserved = {gpu for gpu in gpus if not any(runs_on(arch, gpu) for arch in manifest["archs"])}
    assert unserved == ({(8, 7), (11, 0)} if platform.machine() == "x86_64" else set())
    check = "import backend, sys; backend._check_the_requirement(sys.argv[1])"
    with zipfile.ZipFile("newer.whl", "w") as archive:
        archive.writestr("fast_kernels/kernels.manifest.json", json.dumps({"oldest_runtime": "4.10.0"}))
        archive.writestr("fast_kernels-1.0.dist-info/METADATA", metadata)
    assert "dsl>=4.10.0" in sh(sys.executable, "-c", check, "newer.whl", check=False, PYTHONPATH="project").stderr

    # This hides the installed cu13 wheel, as if an upgrade had left that of an older release.
    os.makedirs(left := "left/nvidia_cutlass_dsl_libs_cu13-4.6.0.dist-info")
    Path(left, "METADATA").write_text("Name: nvidia-cutlass-dsl-libs-cu13\nVersion: 4.6.0\n")
    load = "import runpy; runpy.run_path('site/fast_kernels/_library.py'); print(open('/proc/self/maps').read())"
    mapped = sh(sys.executable, "-c", load, PYTHONPATH="left").stdout
    assert set(re.findall(r"(cu1.)/lib/libcute_dsl_runtime", mapped)) == {"cu12"}

    lacks = {"": "no NVIDIA driver|finds no GPU", str(shared_library("turing.so", TURING)): "GPU 0 is sm_75, and"}
    for played, words in lacks.items():
        done = fresh(user, played, cold=True, PYTHONPATH="site", CUDA_VISIBLE_DEVICES="", **NO_BACKTRACE)
        errors, has_compiler = done.value
        assert [bool(re.search(words, error)) for error in errors] == [True, True], errors
        assert not has_compiler


def archs_of_the_dsl():
    from cutlass.cutlass_dsl import CuTeDSL

    return list(type(CuTeDSL._get_dsl().get_arch_enum()).__members__)


@pytest.mark.gpu
def test_the_example_takes_pytorch_tensors():
    def user():
        import sys

        import fast_kernels
        import torch

        results = {}
        for dtype in (torch.float16, torch.bfloat16, torch.float32):
            x = (torch.arange(1000, device="cuda") % 50).to(dtype).view(10, 100)
            results[str(dtype)] = torch.equal(fast_kernels.axpy_(2, x, torch.ones_like(x)), 2 * x + 1)
        compiled = torch.compile(fast_kernels.axpy_, fullgraph=True)
        results["compiled"] = torch.equal(compiled(y=torch.ones_like(x), x=x, a=2.0), 2 * x + 1)

        # A graph captures only what is launched on PyTorch's current stream.
        y, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            fast_kernels.axpy_(1, x, y)
        graph.replay()
        graph.replay()
        results["graph"] = torch.equal(y, 2 * x)
        try:
            fast_kernels.axpy_(1, x, y[:5])
        except (TypeError, ValueError):
            results["sizes are checked"] = True
        return results, "cutlass" in sys.modules

    copy_the_example()
    build_and_install(archs="90a")
    names = ["torch.float16", "torch.bfloat16", "torch.float32", "compiled", "graph", "sizes are checked"]
    assert fresh(user, cold=True, PYTHONPATH="site").value == (dict.fromkeys(names, True), False)


@pytest.mark.gpu
def test_captured_kernels_give_quacks_own_numbers():
    copy_the_example(HERE / "quack_wheel")
    build_and_install(archs="90a")
    sh(sys.executable, HERE / "quack_numbers.py", "quack")
    assert sh(sys.executable, HERE / "quack_numbers.py", "wheel", PYTHONPATH="site").stdout.count(" equal\n") == 12
