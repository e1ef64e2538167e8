"""Link flags link, from aot_config and from `config`."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from c_tools import FLAVOUR, RUNTIME, tvm_ffi_caller
from cutlass_dsl_fixed import __version__
from cutlass_dsl_fixed.wheels.linking import find_toolkit
from harness import RELEASE, cli, fresh, sh

AOT_CONFIG = ("-m", "cutlass.cute.export.aot_config")


@pytest.mark.parametrize(
    "flags", ["--libs --ldflags --libdir --with-tvm-ffi", "--libdir --libs --target aarch64-unknown-linux-gnu"]
)
@pytest.mark.full
def test_both_give_the_same_answers(flags):
    stale = {"CUTE_DSL_LIBS": "/gone/libcute_dsl_runtime.so"}
    answer = cli("config", *flags.split(), **stale).stdout
    assert answer == sh(sys.executable, *AOT_CONFIG, *flags.split(), **stale).stdout
    assert answer.startswith(str(RUNTIME.parent))


def test_the_flags_link_from_a_path_with_a_space(copy_of_venv):
    def export():
        import kernels as k

        k.compile_report(k.TVM_FFI).export_to_c("k.o", "k")

    fresh(export)
    with open("main.c", "w") as source:
        source.write(f"#include <cuda_runtime.h>\n#include <CuteDSLRuntime.h>\n{tvm_ffi_caller('k')}")
    python = copy_of_venv.python
    compile_flags = cli("config", "--cflags", "--with-tvm-ffi", python=python).stdout
    static = cli("config", "--static", "--with-tvm-ffi", python=python).stdout
    shared = sh(python, *AOT_CONFIG, "--ldflags").stdout + sh(python, *AOT_CONFIG, "--libs", "--with-tvm-ffi").stdout
    for flags, is_shared in ((static, False), (shared, True)):
        assert "a copy" in flags
        sh("gcc", *shlex.split(compile_flags), "main.c", "k.o", *shlex.split(flags), "-o", "main")
        assert (RUNTIME.name in sh("readelf", "-d", "main").stdout) == is_shared


def test_config_imports_neither_cutlass_nor_click():
    done = sh(sys.executable, "-X", "importtime", "-m", "cutlass_dsl_fixed", "config", "--version")
    assert done.stdout == f"{__version__} (CuTe DSL {RELEASE}, cu{FLAVOUR})\n"
    assert not {"cutlass", "click", "tvm_ffi", "typing"} & set(done.stderr.split())


def test_the_cmake_package_is_where_config_says():
    assert Path(cli("config", "--cmake-dir").stdout.strip(), "CutlassDslFixedConfig.cmake").is_file()


def test_a_toolkit_older_than_12_8_is_the_last_choice(monkeypatch):
    for name, version in (("old", 12060), ("new", 12080)):
        for file in ("include/cuda_runtime_api.h", "lib64/libcudart_static.a"):
            Path(name, file).parent.mkdir(parents=True)
            Path(name, file).write_text(f"#define CUDART_VERSION  {version}\n")
    monkeypatch.setenv("CUDA_HOME", "old")
    monkeypatch.setenv("CUDA_PATH", "new")
    assert find_toolkit(12).include == os.path.abspath("new/include")


def test_bad_questions():
    assert cli("config", check=False).returncode == 1
    unknown = cli("config", "--libdir", "--target", "mips", check=False)
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "no runtime for --target=mips" in unknown.stderr
