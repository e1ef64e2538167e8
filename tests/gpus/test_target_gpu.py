"""What a compile learns about the GPU comes from its target, not from this machine."""

import json
import os
import re
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutlass_dsl_fixed.gpus import arch_table, gpu_records
from cutlass_dsl_fixed.gpus.gpu_records import Record, UnknownGpuError
from harness import STOCK, cli, fresh, sh
from played_gpus import write_record
from specs import build, built_values, write_spec

VARIABLE = "CUTLASS_DSL_FIXED_GPU"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def two_blocks(stand_in, gpus, archs):
    import hashlib

    import played_gpus

    if gpus:
        played_gpus.start(played_gpus.plug_in(stand_in, gpus))
    import kernels as k

    @k.cute.jit
    def launch():
        k.show(*map(k.Int64, range(4))).launch(**k.ONE_THREAD, smem=40000, min_blocks_per_mp=2)

    compiled = [k.cute.compile(launch, options=f"--gpu-arch {arch}", no_jit_engine=True) for arch in archs]
    return [hashlib.sha256(str(each.ir_module).encode()).hexdigest() for each in compiled]


def test_a_compile_gives_what_stock_gives_on_its_gpu(stand_in):
    stock = [fresh(two_blocks, stand_in, f"{gpu}:1", [f"sm_{gpu}"], **STOCK).value[0] for gpu in (86, 90)]
    for gpus in ("", "80:108"):
        done = fresh(two_blocks, stand_in, gpus, ["sm_86", "sm_90"], **NO_GPU)
        assert (done.value, done.stderr) == (stock, "")


def test_the_table_covers_every_arch_and_is_reached_by_the_drivers_names():
    def scenario():
        from cuda.bindings.driver import CUdevice_attribute
        from cutlass.base_dsl.runtime.cuda import get_device_attribute
        from cutlass.cutlass_dsl import Arch, CuTeDSL

        from cutlass_dsl_fixed.gpus.arch_table import attributes_of

        names = [name for name in attributes_of("sm_90a") if "CAPABILITY" not in name]
        for arch in Arch.__members__:
            CuTeDSL._get_dsl().envar.arch = arch
            for name in names:
                asked = getattr(CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
                assert get_device_attribute(asked) == attributes_of(arch)[name]
        return len(names)

    assert fresh(scenario).value == 17


@pytest.mark.full
@pytest.mark.once
def test_the_table_agrees_with_cudas_header():
    include = Path(sysconfig.get_path("purelib"), "nvidia/cu13/include")
    header = include / "cccl/cuda/__device/arch_traits.h"
    if not header.exists():
        pytest.skip("needs the `toolkit` extra")
    archs = [f"sm_{major}{minor}" for major, minor in arch_table._MULTIPROCESSORS]
    claims = [
        f"static_assert(cuda::arch_traits<cuda::arch_id::{arch}>().{name.lower()} == {value});"
        for arch in archs
        if arch in header.read_text()
        for name, value in arch_table.attributes_of(arch).items()
        if "CAPABILITY" not in name
    ]
    Path("claims.cpp").write_text("\n".join(["#include <cuda/devices>", *claims]))
    sh("g++", "-std=c++17", "-fsyntax-only", f"-I{include}", f"-I{include}/cccl", "claims.cpp")


def test_the_command_records_what_stock_answers(stand_in):
    def on_stock(stand_in):
        import played_gpus

        played_gpus.start(played_gpus.plug_in(stand_in, "90:114"))
        from cutlass.utils import HardwareInfo

        hardware = HardwareInfo()
        clusters = hardware.get_max_active_clusters(4)
        return [hardware.get_device_multiprocessor_count(), hardware.get_l2_cache_size_in_bytes(), clusters]

    # Settings that are meant for compiles do not reach the record.
    settings = {"CUTE_DSL_ARCH": "sm_100a", "CUTE_DSL_DRYRUN": 1, VARIABLE: "gone.json"}
    done = cli("gpu", "--device=1", LD_LIBRARY_PATH=stand_in, GPUS="80:108,90:114", **settings)
    record = json.loads(done.stdout)
    assert (record["format"], record["name"], record["arch"], done.stderr) == (1, "Played 114", "sm_90", "")
    names = ("MULTIPROCESSOR_COUNT", "L2_CACHE_SIZE", "MAX_ACTIVE_CLUSTERS_OF_4")
    assert [record["facts"][name] for name in names] == fresh(on_stock, stand_in, **STOCK).value
    assert record["facts"]["TOTAL_MEMORY_KIB"] == 80 << 20
    assert re.findall(r"CLUSTERS_OF_(\d+)", done.stdout) == [*map(str, range(1, 17))]

    done = cli("gpu", check=False, LD_LIBRARY_PATH=stand_in, GPUS="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "finds no GPU" in done.stderr


def test_files_answer_for_their_arch_inside_a_trace_and_outside():
    def scenario():
        import os

        from cutlass.utils import HardwareInfo

        import kernels as k
        from cutlass_dsl_fixed.upstream import compilation

        def ask():
            return HardwareInfo().get_device_multiprocessor_count(), HardwareInfo().get_max_active_clusters(2)

        @k.cute.jit
        def traced():
            answers.append(ask())

        answers, errors = [], [k.error_of(ask)]
        for arch in ("sm_90a", "sm_100f"):
            with compilation.set_current(record := compilation.Compilation()):
                k.cute.compile(traced, options=f"--gpu-arch {arch}", no_jit_engine=True)
        os.environ["CUTE_DSL_ARCH"] = "sm_90"
        answers.append(ask())
        errors.append(k.error_of(k.cute.compile, traced, options="--gpu-arch sm_120"))
        errors += [k.error_of(HardwareInfo().get_max_active_clusters, size) for size in (32, 33)]
        del os.environ["CUTLASS_DSL_FIXED_GPU"]
        return answers, record.reads, [*errors, k.error_of(ask)]

    write_record("h200.json", "sm_90", 132, [132, 66])
    write_record("b300.json", "sm_103", 148, [148, 74])
    answers, reads, errors = fresh(scenario, **NO_GPU, **{VARIABLE: ' "h200.json: b300.json:"\r'}).value
    assert answers == [(132, 66), (148, 74), (132, 66)]
    assert reads == {("gpu", "MULTIPROCESSOR_COUNT"): 148, ("gpu", "MAX_ACTIVE_CLUSTERS_OF_2"): 74}
    said = ["Set CUTE_DSL_ARCH", "no file for sm_120", "h200.json has no", "ValueError", "`cutlass-dsl-fixed gpu >"]
    assert [words in error for words, error in zip(said, errors, strict=True)] == [True] * 5, errors


ASKING_SPEC = """
    from cutlass.utils import HardwareInfo

    @k.cute.jit
    def say(clusters: k.cutlass.Constexpr):
        k.cute.printf(f"value=[{HardwareInfo().get_device_multiprocessor_count()}_{clusters}]")

    @aot.export
    def ask(arch):
        return say, (HardwareInfo().get_max_active_clusters(2),)
"""


@pytest.mark.once
def test_the_builder_takes_each_archs_file():
    write_spec(ASKING_SPEC)
    files = [write_record("h200.json", "sm_90", 132, [132, 66]), write_record("b200.json", "sm_100", 148, [148, 74])]
    build(archs="sm_90a,sm_100a", **NO_GPU, **{VARIABLE: ":".join(files)})
    assert sorted(built_values()) == ["132_66", "148_74"]
    # Neither the cache nor an earlier build may outlast a file.
    write_record("h200.json", "sm_90", 114, [114, 57])
    build(archs="sm_90a", **NO_GPU, **{VARIABLE: ":".join(files)})
    assert built_values() == ["114_57"]
    done = build(archs="sm_120", check=False, **NO_GPU, **{VARIABLE: ":".join(files)})
    assert "no file for sm_120" in done.stderr
    assert "`cutlass-dsl-fixed gpu >" in done.stderr


def test_a_gpu_of_the_arch_answers_where_there_is_no_file(stand_in):
    def scenario(stand_in):
        import os

        import played_gpus

        driver = played_gpus.plug_in(stand_in, "80:108,90:132")
        from cutlass.utils import HardwareInfo

        import kernels as k

        @k.cute.jit
        def traced():
            answers.append(HardwareInfo().get_device_multiprocessor_count())

        answers = []
        k.cute.compile(traced, options=k.PLAIN, no_jit_engine=True)
        assert not played_gpus.is_initialised(driver)
        played_gpus.start(driver, device=1)
        k.cute.compile(traced, options=k.PLAIN, no_jit_engine=True)
        answers.append(HardwareInfo().get_device_multiprocessor_count())
        os.environ["CUTE_DSL_ARCH"] = "sm_90a"
        answers += [HardwareInfo(1).get_max_active_clusters(2, stream) for stream in (None, k.CUstream(8))]
        return answers, k.error_of(k.cute.compile, traced, options="--gpu-arch sm_100a")

    answers, error = fresh(scenario, stand_in).value
    assert answers == [132, 132, 108, 66, 33]
    assert "no sm_100a GPU" in error


@pytest.mark.once
def test_a_pipe_is_refused_unopened(monkeypatch):
    os.mkfifo("pipe")
    monkeypatch.setenv(VARIABLE, "pipe")
    with pytest.raises(UnknownGpuError, match="not a regular file"):
        gpu_records.read_named_files()


def test_a_later_gpu_that_runs_the_arch_gives_every_fact(stand_in):
    def scenario(stand_in, is_initialised):
        import os

        import played_gpus

        driver = played_gpus.plug_in(stand_in, "89:58")
        if is_initialised:
            played_gpus.start(driver)
        os.environ["CUTE_DSL_ARCH"] = "sm_80"
        from cuda.bindings.driver import CUdevice_attribute
        from cutlass.base_dsl.runtime.cuda import get_device_attribute

        names = ("MAX_SHARED_MEMORY_PER_MULTIPROCESSOR", "MULTIPROCESSOR_COUNT")
        facts = [get_device_attribute(getattr(CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")) for name in names]
        return facts, played_gpus.is_initialised(driver)

    assert fresh(scenario, stand_in, True, **STOCK).value == ([100 * 1024, 58], True)
    for is_initialised in (True, False):
        assert fresh(scenario, stand_in, is_initialised).value == ([100 * 1024, 58], is_initialised)


SHARED_MEMORY_SPEC = """
    from cuda.bindings.driver import CUdevice_attribute as Attribute
    from cutlass.base_dsl.runtime.cuda import get_device_attribute

    @k.cute.jit
    def say():
        size = get_device_attribute(Attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
        k.cute.printf(f"value=[{size}]")

    @aot.export
    def ask(arch):
        return say, ()
"""


@pytest.mark.once
def test_the_builder_keeps_to_the_arch_beside_a_later_gpu(stand_in):
    here = {"LD_LIBRARY_PATH": stand_in, "GPUS": "89:58"}
    write_spec(SHARED_MEMORY_SPEC)
    build(archs="sm_80", **here)
    assert built_values() == [str(164 * 1024)]
    write_spec(ASKING_SPEC)
    assert "no sm_80 GPU" in build(archs="sm_80", check=False, **here).stderr


def test_a_library_that_fakes_the_attributes_still_decides():
    def scenario():
        from cutlass.base_dsl.runtime import cuda

        import kernels as k

        @k.cute.jit
        def launch():
            k.show(*map(k.Int64, range(4))).launch(**k.ONE_THREAD, min_blocks_per_mp=2)

        cuda.get_device_attribute, traced = lambda attribute: 123456, []
        k.cute.compile(launch, options=k.PLAIN, trace_finalize_hooks=lambda _, module, __: traced.append(str(module)))
        return "max_smem_per_mp = 123456" in traced[0]

    assert fresh(scenario).value


@pytest.mark.once
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "is missing"),
        ("", "is damaged"),
        ("[1]", "holds no record"),
        ('{"format": 2}', "format 2"),
        ('{"format": 1, "arch": "hopper", "facts": {}}', "names no arch"),
        ('{"format": 1, "arch": "sm_90", "facts": {"L2_CACHE_SIZE": "big"}}', "whole numbers"),
        ('{"format": 1, "arch": "sm_90", "facts": {"MULTIPROCESSOR_COUNT": 0}}', "no GPU has"),
        ('{"format": 1, "arch": "sm_90", "facts": {"MULTIPROCESSOR_COUNT": 1000000}}', "no GPU has"),
        ('{"format": 1, "arch": "sm_90", "facts": {"MAX_ACTIVE_CLUSTERS_OF_2": -1}}', "no GPU has"),
        pytest.param("[" * 100_000, "is damaged", id="deep"),
        pytest.param(" " * 300_000, "over 256 KiB", id="large"),
        ('{"format": 1, "arch": "sm_90", "facts": {}}', "two files for sm_90"),
    ],
)
def test_a_bad_file_is_named(text, words, monkeypatch):
    if text is not None:
        Path("bad.json").write_text(text)
    monkeypatch.setenv(VARIABLE, f"{write_record('h200.json', 'sm_90', 132)}:bad.json")
    with pytest.raises(UnknownGpuError, match=words) as caught:
        gpu_records.read_named_files()
    assert "bad.json" in str(caught.value)


@pytest.mark.once
@given(st.text('H 2"é\\'), st.dictionaries(st.text("L2_"), st.integers()), st.data())
def test_a_record_is_read_whole_or_refused(name, facts, data):
    text = Record(name, "sm_90", facts).to_json().encode()
    assert Record.from_json(text) == (name, "sm_90", facts)
    with pytest.raises(ValueError):
        Record.from_json(text[: data.draw(st.integers(0, len(text) - 1))])
