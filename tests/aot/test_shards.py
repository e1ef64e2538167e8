"""A shard's part is linked only for the program that it was compiled from."""

import json
import os
from pathlib import Path

import pytest

from harness import contents
from specs import REPORT, SAY, build, built_values, write_module, write_spec


def from_parts(*flags, **options):
    return build("--no-cache", *flags, **options).stderr.count("from a shard")


def test_shards_give_the_bytes_of_a_whole_build():
    write_spec(REPORT)
    build(out="whole")
    for number in (1, 2):  # With the cache warm, and the link without it.
        build("--shard", f"{number}/2")
    assert from_parts(SLURM_JOB_ID=7) == 2
    assert contents("out") == contents("whole")


@pytest.mark.once
def test_what_no_part_holds_is_compiled():
    write_module("kern.py", 'open("tile.txt").read() if os.path.exists("tile.txt") else 1')
    write_spec(SAY)
    build("--shard", "0/1", archs="80")
    Path("tile.txt").write_text("2")
    build("--shard", "1/2")
    Path("out/demo.parts/demo__say__sm_80.json").write_text(json.dumps({"facts": {"format": 1}, "object": ""}))
    Path(f"out/demo.parts/{'0' * 64}.part.1234.tmp").touch()
    Path(f"out/demo.parts/{'1' * 64}.part").write_text("cutlass-dsl-fixed part 2\n")
    assert (from_parts(), built_values()) == (1, ["2", "2"])
    assert not os.path.exists("out/demo.parts")

    build("--shard", "0/1", archs="80")
    (part,) = Path("out/demo.parts").rglob("*.module")
    part.write_bytes(part.read_bytes().replace(b"value=[2]", b"value=[3]") + b"\0")
    Path("out/demo.parts/notes.txt").touch()
    assert (from_parts(archs="80"), built_values()) == (0, ["2"])
    assert os.listdir("out/demo.parts") == ["notes.txt"]
    assert "is not I/N" in build("--shard", "3/2", check=False).stderr


@pytest.mark.once
def test_the_link_decides_which_sizes_are_shared():
    write_spec("""
        @k.cute.jit
        def pair(x: k.cute.Tensor, y: k.cute.Tensor):
            k.cute.printf("{} {}", x.shape[0], y.shape[0])

        @aot.export
        def f(arch):
            first = k.cute.sym_int()
            sizes = first, first if os.environ.get("SHARED") else k.cute.sym_int()
            return pair, [k.make_fake_tensor(k.Float32, (size,), (1,)) for size in sizes]
    """)
    build("--tvm-ffi", "--shard", "0/1", archs="80")
    build("--tvm-ffi", archs="80", SHARED=1)
    build("--tvm-ffi", "--no-cache", archs="80", out="whole", SHARED=1)
    assert contents("out") == contents("whole")


@pytest.mark.once
def test_a_shard_that_leaves_no_part_fails():
    write_spec(REPORT)
    done = build("--shard", "0/2", check=False, CUTLASS_DSL_FIXED_DISABLE="compile-cache")
    assert done.returncode == 1
    assert "it left no part. A shard needs the fix compile-cache" in done.stderr
    os.mkdir("out")
    Path("out/demo.parts").touch()
    done = build("--shard", "0/2", check=False)
    assert done.returncode == 1
    assert "cannot write its part" in done.stderr
