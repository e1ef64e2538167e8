"""Jobs on a real Slurm."""

import os
import sys
from pathlib import Path

import pytest

import slurm
from c_tools import RUNTIME
from harness import Venv, contents, needs, script_for, sh
from pages import commands_in, shell
from specs import build, write_spec

pytestmark = [
    pytest.mark.once,
    pytest.mark.full,
    needs(*slurm.PROGRAMS),
    pytest.mark.skipif(os.geteuid() != 0, reason="starting Slurm needs root"),
]


@pytest.fixture
def on_the_cluster():
    with slurm.cluster() as prefix:
        yield prefix


def test_a_worker_uses_its_own_runtime_whatever_the_launcher_left(on_the_cluster, tmp_path):
    def launcher(job, install_is_shared):
        import os
        import subprocess

        import cutlass  # noqa: F401

        inherited = os.environ["CUTE_DSL_LIBS"]
        if not install_is_shared:
            os.rename(inherited, f"{inherited}.on-another-disk")
        subprocess.run(["srun", *job], check=True)
        return inherited

    def worker():
        import os

        import kernels as k

        k.compile_scale().export_to_c(".", "k")
        k.load_module("k.o")
        return "SLURM_JOB_ID" in os.environ, k.mapped("libcute_dsl_runtime")

    stock = Venv(tmp_path / "launcher")
    stock.uv_pip("install", "nvidia-cutlass-dsl==4.7.0")
    inherited = stock.nvidia / "cu12/lib" / RUNTIME.name
    job = [sys.executable, script_for(worker)]
    for install_is_shared, reason in ((True, "is the runtime of another install"), (False, "does not exist")):
        done = sh(*on_the_cluster, stock.python, script_for(launcher, job, install_is_shared))
        assert f"returned {(True, [str(RUNTIME)])}" in done.stdout
        assert done.stderr.count(f"skipping {inherited} in CUTE_DSL_LIBS: it {reason}") == 1


def test_a_job_array_builds_the_parts(on_the_cluster):
    write_spec()
    done = shell(commands_in("docs/exporting.md", "sbatch"), prefix=on_the_cluster)
    assert len(list(Path().glob("slurm-*.out"))) == 3
    assert done.stderr.count("from a shard") == 4
    build(archs="sm_80,sm_89,sm_90a,sm_120", out="whole")
    assert contents("out") == contents("whole")
