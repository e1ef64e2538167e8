"""scikit-build-core, and then two steps that need the finished library: a check, and its manylinux tag."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version
from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with tempfile.TemporaryDirectory() as folder:
        wheel = Path(folder, build.build_wheel(folder, config_settings))
        _check_the_requirement(wheel)
        _run("auditwheel", "repair", wheel, "--wheel-dir", f"{folder}/repaired")
        (repaired,) = Path(folder, "repaired").iterdir()
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        Path(wheel_directory, repaired.name).write_bytes(repaired.read_bytes())
        return repaired.name


def _check_the_requirement(wheel):
    """It must stand in pyproject.toml, since uv reads that file and does not ask the backend."""
    with zipfile.ZipFile(wheel) as archive:
        (manifest,) = (name for name in archive.namelist() if name.endswith(".manifest.json"))
        oldest = json.loads(archive.read(manifest))["oldest_runtime"]
        (metadata,) = (each for each in zipfile.Path(archive).iterdir() if each.name.endswith(".dist-info"))
        requirements = map(Requirement, PathDistribution(metadata).requires or ())
    bounds = [bound for each in requirements if each.name == "nvidia-cutlass-dsl" for bound in each.specifier]
    lower_bounds = [bound.version.removesuffix(".*") for bound in bounds if bound.operator in (">=", ">", "==", "~=")]
    if not any(Version(bound) >= Version(oldest) for bound in lower_bounds):
        sys.exit(
            f"The kernels need a runtime of {oldest} or later. In pyproject.toml, require nvidia-cutlass-dsl>={oldest}."
        )


def _run(*command):
    path = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])  # auditwheel runs patchelf.
    subprocess.run([sys.executable, "-m", *command], check=True, env={**os.environ, "PATH": path})
