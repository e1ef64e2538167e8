import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from c_tools import FLAVOUR, RUNTIME, shared_library
from cutlass_dsl_fixed.wheels.resolver import Resolution
from harness import INSTALLATION, fresh, sh

GONE = "/gone/libcute_dsl_runtime.so"


def resolve(value):
    return Resolution(str(value), INSTALLATION, FLAVOUR)


def runtime_in(folder, content=None):
    path = Path(folder, RUNTIME.name).absolute()
    path.parent.mkdir(parents=True)
    path.write_bytes(RUNTIME.read_bytes() if content is None else content)
    return path


def test_any_mix_of_entries(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    own, mine, library = str(RUNTIME), str(runtime_in("mine")), str(shared_library("lib extra.so"))
    foreign = str(runtime_in("venv/nvidia_cutlass_dsl/cu13/lib"))
    spellings = st.sampled_from(["{}", " {} ", '"{}"', "'{}'", "{}\r", '"{}'])
    entry = st.tuples(st.sampled_from([own, mine, library, foreign, GONE, ""]), spellings, st.booleans())

    @given(st.lists(entry, max_size=7))
    def check(entries):
        typed = [form.format(path.replace(os.getcwd(), "~") if short else path) for path, form, short in entries]
        clean = list(dict.fromkeys(path for path, _, _ in entries if path))
        runtime = next((path for path in clean if path in (own, mine)), own)
        used = [path for path in clean if path in (runtime, library)]
        resolution = resolve(":".join(typed))
        assert resolution.runtime == runtime
        assert resolution.libraries == (used if runtime in used else [runtime, *used])
        assert [warning.split(" in ")[0] for warning in resolution.warnings()] == [
            f"skipping {path}" for path in clean if path not in used
        ]

    check()


def test_each_refusal_has_its_reason():
    whole = RUNTIME.read_bytes()
    Path("dangling").symlink_to("/gone")
    Path("folder").mkdir()
    os.mkfifo("pipe")
    Path("link.so").symlink_to(runtime_in("old/nvidia_cutlass_dsl/lib"))
    reasons = {
        "dangling": "dangling link",
        "folder": "is a directory",
        "pipe": "not a regular file",
        "link.so": "another install",
        runtime_in("empty", b""): "is empty",
        runtime_in("page", b"<html>404</html>"): "not an ELF file",
        runtime_in("stump", whole[:30]): "truncated",
        runtime_in("half", whole[:100_000]): "truncated",
        runtime_in("blank", whole[:100_000].ljust(len(whole), b"\0")): "half-copied",
        runtime_in("power", whole[:18] + b"\x15\0" + whole[20:]): "built for ppc64le",
        next(RUNTIME.parent.glob(f"stubs/*/{RUNTIME.name}")): "link stub",
        RUNTIME.parents[2] / f"cu{25 - FLAVOUR}/lib" / RUNTIME.name: "other CUDA build",
    }
    for path, reason in reasons.items():
        resolution = resolve(path)
        assert reason in resolution.entries[0].refusal
        assert resolution.libraries == [str(RUNTIME)]


def test_a_renamed_copy_is_still_a_runtime():
    copy = shutil.copy(RUNTIME, Path("renamed.so").absolute())
    assert resolve(copy).libraries == [str(copy)]


def every_reader():
    import os

    from cutlass.cute.export import aot_config
    from cutlass.cutlass_dsl import CuteExperimentalDSL

    import kernels as k

    k.compile_scale().export_to_c(".", "k")
    k.compile_scale(k.TVM_FFI)
    k.load_module("k.o")["k"]
    named = {k.runtime(), f"{aot_config.get_libdir()}/libcute_dsl_runtime.so"}
    named |= {CuteExperimentalDSL._get_dsl().get_shared_libs()[0]}
    return named, k.mapped("libcute_dsl_runtime"), k.mapped("libextra"), os.environ["CUTE_DSL_LIBS"]


def test_every_reader_gets_the_one_runtime():
    foreign, extra = runtime_in("venv/nvidia_cutlass_dsl/cu13/lib"), shared_library("libextra.so")
    value = f'"{GONE}:{foreign}: {extra}:"'
    done = fresh(every_reader, CUTE_DSL_LIBS=value, CUTE_DSL_ARCH="sm_90a", PYTHONWARNINGS="always")
    assert done.value == ({str(RUNTIME)}, [str(RUNTIME)], [str(extra)], value)
    assert [done.stderr.count(f"skipping {path}") for path in (GONE, foreign)] == [1, 1]


def test_a_users_own_runtime_is_honoured():
    mine = str(runtime_in("mine"))
    done = fresh(every_reader, CUTE_DSL_LIBS=mine, CUTE_DSL_ARCH="sm_90a")
    assert (done.value, done.stderr) == (({mine}, [mine], [], mine), "")


@pytest.mark.full
def test_jax_gets_the_runtime():
    if not (jax := Path(sys.prefix, "jax")).exists() and not importlib.util.find_spec("jax"):
        pytest.skip("needs JAX")
    code = "import cutlass.jax; print(cutlass.jax.find_cute_dsl_runtime_library())"
    assert sh(sys.executable, "-c", code, CUTE_DSL_LIBS=GONE, PYTHONPATH=jax).stdout == f"{RUNTIME}\n"


def test_no_runtime_is_an_error_only_when_one_is_needed(copy_of_venv):
    def scenario():
        import kernels as k

        return k.error_of(k.compile_scale), k.error_of(k.runtime)

    missing = copy_of_venv.nvidia / f"cu{FLAVOUR}/lib" / RUNTIME.name
    missing.unlink()
    for error in fresh(scenario, python=copy_of_venv.python, CUTE_DSL_LIBS=GONE).value:
        assert f"{GONE} does not exist" in error
        assert f"{missing} does not exist" in error
        assert f"reinstall --no-deps nvidia-cutlass-dsl-libs-cu{FLAVOUR}==" in error
