"""What was exported loads, and what cannot gets its reason."""

import os
from pathlib import Path

import pytest
from cutlass.cute.runtime import load_module as load

from c_tools import IS_X86, RUNTIME, TVM_FFI
from fixes_support import compile_store, header_of
from harness import fresh, sh
from kernels import error_of


def export_all():
    import kernels as k

    k.cute.compile(k.host_only, 0, options=k.PLAIN).export_to_c(".", "say-it")
    k.cute.compile(k.host_only, 0, options=k.TVM_FFI).export_to_c("packed.o", "say")
    k.compile_scale(f"{k.PLAIN} --host-target linux-aarch64").export_to_c(".", "grace")
    k.compile_scale().export_to_c(".", "scale")


def test_every_way_to_name_a_file():
    def scenario():
        from pathlib import Path

        import kernels as k

        for number, name in enumerate([Path("say-it.o"), "libsay.so", "./libsay.so.1.2", "object.so"]):
            k.load_module(name)["say-it"](number)
        k.load_module("say-it.o").say_it(4)
        k.load_module(Path("packed.o"), enable_tvm_ffi=True).say(5)
        k.load_module("libpacked.so.3", enable_tvm_ffi=True).say(6)

    fresh(export_all)
    os.link("say-it.o", "object.so")
    for library in ("libsay.so", "libsay.so.1.2"):
        sh("gcc", "-shared", "say-it.o", RUNTIME, "-o", library)
    sh("gcc", "-shared", "packed.o", RUNTIME, TVM_FFI[0], "-o", "libpacked.so.3")
    assert fresh(scenario).stdout.split() == [f"n={number}" for number in range(7)]


@pytest.mark.full
@pytest.mark.once
def test_a_bare_name_is_sought_on_the_loaders_path():
    def scenario():
        import kernels as k

        k.load_module("libfar.so").say_it(1)

    fresh(export_all)
    os.mkdir("far")
    sh("gcc", "-shared", "say-it.o", RUNTIME, "-o", "far/libfar.so")
    search_path = f"{Path('far').absolute()}:{os.environ.get('LD_LIBRARY_PATH', '/none')}"
    assert fresh(scenario, LD_LIBRARY_PATH=search_path).stdout.split() == ["n=1"]


@pytest.mark.skipif(not IS_X86, reason="takes aarch64 for the other CPU")
def test_every_failure_names_its_cause():
    def scenario(cases):
        import kernels as k

        return [k.error_of(lambda f, n, t: k.load_module(f, enable_tvm_ffi=t)[n], *case) for case in cases]

    fresh(export_all)
    sh("gcc", "-shared", "scale.o", RUNTIME, "-o", "libk.so")
    for name in ("scale.o", "libk.so"):
        Path(f"half-{name}").write_bytes(Path(name).read_bytes()[:5000])
    sh("objcopy", "--redefine-sym", "_cudaLaunchKernelEx=launch_elsewhere", "scale.o", "needy.o")
    sh("gcc", "-shared", "-xc", os.devnull, "-o", "libgone.so")
    sh("gcc", "-shared", "scale.o", "-Wl,--no-as-needed", "-L.", "-lgone", "-o", "libneedy.so")
    os.unlink("libgone.so")
    causes = {
        ("grace.o", "grace", False): "built for aarch64",
        ("half-scale.o", "scale", False): "truncated",
        ("half-libk.so", "scale", False): "truncated",
        ("scale.h", "scale", False): "not an ELF file",
        ("libnone.so", "scale", False): "does not exist",
        ("scale.o", "sclae", False): "which has: scale",
        ("libk.so", "sclae", False): "which has: scale",
        ("packed.o", "sya", True): "which has: say",
        ("packed.o", "say", False): "enable_tvm_ffi=True",
        ("scale.o", "scale", True): "enable_tvm_ffi=False",
        ("needy.o", "scale", False): "no loaded library defines launch_elsewhere.",
        ("libneedy.so", "scale", False): "libgone.so: cannot open",
    }
    for error, cause in zip(fresh(scenario, list(causes)).value, causes.values(), strict=True):
        assert error.startswith("DSLRuntimeError")
        assert cause in error
        assert "bug in the DSL" not in error


def scenario():
    header_of(compile_store(), "store")
    module = load(Path("store.o"))
    return callable(module.store), "which has: store" in error_of(lambda: module["stoer"])


def test_path_and_mistyped_name(fault):
    fault(scenario, cured=(True, True), error="PosixPath")
