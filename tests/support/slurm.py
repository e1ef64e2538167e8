"""A one-node Slurm with its own munge, in a network namespace that reaches nothing else."""

import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import sh

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "srun", "sinfo", "ip", "unshare", "nsenter")

_SETTINGS = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
"""
# Slurm resolves addresses only where there is an interface besides loopback.
_NETWORK = (
    "hostname localhost && ip link set lo up && ip link add one type veth peer name two && "
    "ip address add 192.0.2.1/24 dev one && ip link set one up && ip link set two up && echo ready && exec cat"
)


@contextlib.contextmanager
def cluster():
    """Yields the command prefix that runs a program on the cluster's node."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))  # A socket's path must be short.
        folder.chmod(0o755)
        log = stack.enter_context(open(folder / "log", "w"))

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **({"stdout": log, "stderr": log} | options)))
            stack.callback(process.terminate)
            return process

        def wait_for(condition):
            for _ in range(300):
                if condition():
                    return
                time.sleep(0.2)
            raise AssertionError(f"Slurm did not start:\n{(folder / 'log').read_text()}")

        holder = start("unshare", "--net", "--uts", "sh", "-c", _NETWORK, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert holder.stdout.readline() == b"ready\n", (folder / "log").read_text()
        inside = ["nsenter", f"--target={holder.pid}", "--net", "--uts", "env", f"SLURM_CONF={folder}/slurm.conf"]
        (folder / "slurm.conf").write_text(_SETTINGS.format(folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # Version 2 would ask for systemd.
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start(*inside, "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start(*inside, "slurmctld", "-D")
        start(*inside, "slurmd", "-D", "-N", "localhost")
        wait_for(lambda: sh(*inside, "sinfo", "-ho", "%T", check=False).stdout == "idle\n")
        yield inside
