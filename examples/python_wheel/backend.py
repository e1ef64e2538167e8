"""scikit-build-core, and then two steps that need the finished library: its requirement, and its manylinux tag."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with tempfile.TemporaryDirectory() as folder:
        wheel = Path(folder, build.build_wheel(folder, config_settings))
        _run("wheel", "unpack", wheel, "--dest", f"{folder}/unpacked")
        (unpacked,) = Path(folder, "unpacked").iterdir()
        _require_the_runtime(unpacked)
        _run("wheel", "pack", unpacked, "--dest-dir", folder)
        _run("auditwheel", "repair", wheel, "--wheel-dir", f"{folder}/repaired")
        (repaired,) = Path(folder, "repaired").iterdir()
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        Path(wheel_directory, repaired.name).write_bytes(repaired.read_bytes())
        return repaired.name


def _require_the_runtime(unpacked):
    """With no [cu13], which would move a user's DSL from CUDA 12 to 13. Either runtime loads the library."""
    (manifest,) = unpacked.glob("*/*.manifest.json")
    (metadata,) = unpacked.glob("*.dist-info/METADATA")
    requirement = f"nvidia-cutlass-dsl>={json.loads(manifest.read_bytes())['oldest_runtime']},<5"
    headers, _, description = metadata.read_text("utf-8").partition("\n\n")
    metadata.write_text(f"{headers.rstrip()}\nRequires-Dist: {requirement}\n\n{description}", "utf-8")


def _run(*command):
    path = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])  # auditwheel runs patchelf.
    subprocess.run([sys.executable, "-m", *command], check=True, env={**os.environ, "PATH": path})
