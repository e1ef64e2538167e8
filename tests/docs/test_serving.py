"""The examples in the guide to serving that need a server or a cluster."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

import slurm
from guides import blocks_of
from harness import needs, sh
from remote_servers import REMOTE, S3, Redis

pytestmark = [pytest.mark.full, pytest.mark.once]


def block_with(words):
    (text,) = [block.text for block in blocks_of("docs/serving.md") if words in block.text]
    return text


def outcomes_of(commands, *prefix):
    Path("warm_up.py").write_text(block_with("# warm_up.py"))
    done = sh(*prefix, "bash", "-ec", commands, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    return re.findall(r"cutlass_dsl_fixed: (\w+) launch", done.stderr)


@pytest.mark.skipif(bool(Redis.lack()), reason=str(Redis.lack()))
def test_the_second_node_hits_the_remote():
    with Redis() as server:
        commands, count = re.subn(r"redis://\S+", server.variables[REMOTE], block_with("redis://"))
        assert count == 1
        assert outcomes_of(commands) == ["miss", "hit"]


@pytest.mark.skipif(bool(S3.lack()), reason=str(S3.lack()))
def test_a_bucket_takes_the_lifecycle_rule():
    configuration = json.loads(block_with('"Rules"'))
    with S3() as server:
        server.client.put_bucket_lifecycle_configuration(Bucket="kernels", LifecycleConfiguration=configuration)
        (rule,) = server.client.get_bucket_lifecycle_configuration(Bucket="kernels")["Rules"]
    assert rule.items() >= configuration["Rules"][0].items()


@needs(*slurm.PROGRAMS)
@pytest.mark.skipif(os.geteuid() != 0, reason="starting Slurm needs root")
def test_slurm_tasks_hit_what_the_login_node_compiled():
    with slurm.cluster() as prefix:
        assert outcomes_of(block_with("srun "), *prefix) == ["miss", "hit", "hit"]
