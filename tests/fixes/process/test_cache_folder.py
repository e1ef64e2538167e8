import os

import pytest

from fixes_support import host_only, warnings_with
from harness import fresh


def scenario():
    with warnings_with("/dev/null/c") as said:
        host_only(1)
        host_only(2)
    return len(said)


def test_folder_below_a_file(fault):
    fault(scenario, cured=1, error="Not a directory", CUTE_DSL_CACHE_DIR="/dev/null/c", CUTE_DSL_ARCH="sm_90a")


def call_twice():
    import kernels as k

    k.host_only(1)
    k.host_only(2)


@pytest.mark.parametrize("variable", ["CUTE_DSL_CACHE_DIR", "TMPDIR"])
@pytest.mark.parametrize("folder", ["/dev/null/elsewhere", "/sys"])
def test_a_folder_that_cannot_be_written_warns_once(variable, folder):
    done = fresh(call_twice, CUTE_DSL_ARCH="sm_90a", **{variable: folder})
    assert done.stdout.split() == ["n=1", "n=2"]
    assert done.stderr.count(f"cannot write the cache in {folder}") == 1


@pytest.mark.once
def test_a_url_is_not_taken_for_a_folder():
    urls = {"CUTE_DSL_CACHE_DIR": "gs://u:secret@b/k", "CUTLASS_DSL_FIXED_CACHE_LAYERS": "redis://:secret@host"}
    done = fresh(call_twice, CUTE_DSL_ARCH="sm_90a", **urls)
    assert (done.stdout.split(), os.listdir(), "secret" in done.stderr) == (["n=1", "n=2"], [], False)
    assert ["CUTLASS_DSL_FIXED_CACHE_REMOTE" in line for line in done.stderr.splitlines()] == [True, True]
