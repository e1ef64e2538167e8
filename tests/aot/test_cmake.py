"""CMake, Make and Ninja run the build, and use what it wrote."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from c_tools import TOOLKIT, stand_in
from harness import cli, needs, sh
from specs import EACH_DEVICE, SAY, build, built_values, write_module, write_spec

CUDA = os.path.dirname(TOOLKIT.include)
pytestmark = [
    pytest.mark.once,
    needs("cmake", "make", "ninja", "pkg-config"),
    pytest.mark.skipif(not os.path.exists(f"{CUDA}/bin/nvcc"), reason="CMake needs a whole CUDA toolkit"),
]


def configure(body, *flags, source=".", languages="C", **options):
    Path(source, "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.20)\nproject(p {languages})\n{body}")
    package = cli("config", "--cmake-dir", cold=False).stdout.strip()
    places = [f"-DCutlassDslFixed_DIR={package}", f"-DCUDAToolkit_ROOT={CUDA}"]
    return sh("cmake", "-S", source, "-B", f"{source}/b d", *places, *flags, **options)


def played():
    """The stand-in's sources, for add_executable."""
    return " ".join(f'"{os.path.abspath(source)}"' for source in stand_in() if str(source).endswith(".c"))


def times(*names):
    return [path.stat().st_mtime_ns for name in names for path in sorted(Path().rglob(name))]


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
@pytest.mark.full
def test_kernels_are_rebuilt_after_an_edit_and_only_then(generator):
    write_module("my src/old.py", 1)
    Path("my src/kern.py").write_text("from old import say")
    write_spec(SAY, "my src/spec.py")
    Path("my src/main.c").write_text('#include "demo.h"\nint main(void) { return demo_say(); }')
    body = f"""
        find_package(CutlassDslFixed 0.1 REQUIRED)
        cutlass_dsl_add_library(demo SPEC spec.py JOBS 1)
        add_executable(server main.c {played()})
        target_link_libraries(server PRIVATE demo::demo)
        install(TARGETS demo EXPORT kernels)
        install(EXPORT kernels NAMESPACE installed:: DESTINATION cmake)
    """
    python = f"-DPython_EXECUTABLE={sys.executable}"
    configure(body, "-G", generator, python, "-DCMAKE_CUDA_ARCHITECTURES=90a-real", source="my src")

    def made():
        return sh("cmake", "--build", "my src/b d").stdout.count("Building the kernels"), sh("my src/b d/server").stdout

    assert made() == (1, "value=[1]\n")
    before = times("demo.h", "main.c.o"), times("libdemo.a", "server")
    assert made() == (0, "value=[1]\n")
    assert before == (times("demo.h", "main.c.o"), times("libdemo.a", "server"))
    os.unlink("my src/old.py")
    write_module("my src/kern.py", 2)
    assert made() == (1, "value=[2]\n")
    assert made() == (0, "value=[2]\n")
    assert before[0] == times("demo.h", "main.c.o")

    sh("cmake", "--install", "my src/b d", "--prefix", Path("in stalled").absolute())
    shutil.move("my src/main.c", ".")
    shutil.rmtree("my src")
    configure(f"""
        find_package(CUDAToolkit REQUIRED)
        include("in stalled/cmake/kernels.cmake")
        add_executable(server main.c {played()})
        target_link_libraries(server PRIVATE installed::demo)
    """)
    sh("cmake", "--build", "b d")
    assert sh("b d/server").stdout == "value=[2]\n"


@pytest.mark.full
def test_keywords_and_several_libraries_in_a_cxx_project():
    write_spec()
    Path("main.cpp").write_text(
        '#include "one.h"\n#include "two.h"\nint main() { return one_report(1, 1, 0) + two_report(5, 1, 0); }'
    )
    Path("shared.cpp").write_text('#include "demo.h"\nint main() { return !demo_report(1, 1, 0); }')
    Path("ffi.cpp").write_text(
        '#include "ffi.h"\nint main(int n, char **) { return n > 1 && __tvm_ffi_ffi_report(0, 0, 0, 0); }'
    )
    body = f"""
        find_package(CutlassDslFixed REQUIRED)
        cutlass_dsl_add_library(one SPEC spec.py ARCHS 7.5 9.0 NO_CACHE OUT "first one")
        cutlass_dsl_add_library(second-one SPEC spec.py ARCHS sm_90a NAME two CC "gcc -O1" DEPENDS main.cpp)
        cutlass_dsl_add_library(demo SPEC spec.py ARCHS sm_90a RUNTIME Shared)
        cutlass_dsl_add_library(ffi SPEC spec.py ARCHS sm_90a TVM_FFI)
        add_executable(server main.cpp {played()})
        target_link_libraries(server PRIVATE one::one second-one)
        add_executable(as_shared shared.cpp)
        target_link_libraries(as_shared PRIVATE -Wl,--as-needed demo::demo_shared)
        add_executable(as_static shared.cpp)
        target_link_libraries(as_static PRIVATE demo::demo)
        add_executable(with_ffi ffi.cpp)
        target_link_libraries(with_ffi PRIVATE ffi::ffi)
    """
    configure(body, "-GNinja", f"-DPython_EXECUTABLE={sys.executable}", languages="CXX")
    sh("cmake", "--build", "b d")
    assert sh("b d/server").stdout == "sm_90: 1 2 3 4\nsm_90a: 5 6 7 8\n"
    assert Path("b d/first one/libone.so").exists()
    for program in ("as_shared", "as_static", "with_ffi"):  # The first two get CUDA's own word that there is no GPU.
        sh(f"b d/{program}", CUDA_VISIBLE_DEVICES="")


def test_mistakes_are_named_when_cmake_runs():
    Path("old").mkdir()
    Path("old/FindCUDAToolkit.cmake").write_text("set(CUDAToolkit_FOUND TRUE)\nset(CUDAToolkit_VERSION 12.6.85)")
    write_module("kern.py", 1)
    write_spec(SAY)
    build(archs="80")
    add = "find_package(CutlassDslFixed REQUIRED)\ncutlass_dsl_add_library"
    old, python = "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/old)\n", f'set(Python_EXECUTABLE "{sys.executable}")\n'
    mistakes = {
        f"{add}(demo spec.py)": "unknown arguments: spec.py",
        f"{add}(demo SPEC spec.py)": "after ARCHS, or in CMAKE_CUDA_ARCHITECTURES",
        f"{add}(my-demo SPEC spec.py)": "'my-demo' is not a C name",
        f"set(Python_EXECUTABLE /bin/false)\n{add}(demo SPEC spec.py ARCHS 80)": "-DPython_EXECUTABLE",
        f"{old}{python}{add}(demo SPEC spec.py ARCHS 80)": "is 12.6.85. Name another",
        f"{old}find_package(demo REQUIRED HINTS ${{CMAKE_SOURCE_DIR}}/out)": "is 12.6.85. Name another",
    }
    for body, words in mistakes.items():
        assert words in " ".join(configure(body, check=False).stderr.split())


@pytest.mark.parametrize("runtime", ["static", pytest.param("shared", marks=pytest.mark.full)])
def test_a_built_folder_through_find_package_and_pkg_config(runtime):
    write_spec()
    build("--runtime", runtime, archs="90a")
    folder = Path(shutil.move("out", "moved here")).absolute()
    Path("main.c").write_text(EACH_DEVICE)
    targets = {"package": "demo::demo", "shared": "-Wl,--as-needed demo::demo_shared", "pc": "PkgConfig::FROM_PC"}
    body = "find_package(demo REQUIRED)\nfind_package(PkgConfig)\n"
    body += "pkg_check_modules(FROM_PC REQUIRED IMPORTED_TARGET demo)\n"
    body += f"add_library(played OBJECT {played()})\n"
    for name, target in targets.items():
        body += f"add_executable({name} main.c)\ntarget_link_libraries({name} PRIVATE played {target})\n"
    configure(
        body,
        "-GNinja",
        f"-Ddemo_DIR={folder}",
        f"-DPKG_CONFIG_ARGN=--define-variable=cuda={CUDA}",
        PKG_CONFIG_PATH=folder,
    )
    sh("cmake", "--build", "b d")
    expected = "sm_90a: 0 1 2 3\n" if runtime == "static" else "status "  # NVIDIA's shared runtime finds no GPU.
    assert all(sh(f"b d/{name}", CUDA_VISIBLE_DEVICES="").stdout.startswith(expected) for name in targets)
    assert "libdemo" not in sh("readelf", "-d", "b d/pc").stdout

    flags = sh("pkg-config", f"--define-variable=cuda={CUDA}", "--cflags", "--libs", "demo", PKG_CONFIG_PATH=folder)
    for compiler in ("gcc", f"{CUDA}/bin/nvcc"):
        sh(compiler, "main.c", *shlex.split(flags.stdout), f"-L{TOOLKIT.libraries}", "-lcudart_static")


def test_the_depfile_serves_make_and_ninja():
    write_module("odd $ #1/kern.py", 'open("tile.txt").read()')
    Path("tile.txt").write_text("1")
    write_spec("""
        @aot.export
        def say(arch):
            __import__("sys").path.append("odd $ #1")
            return __import__("kern").say, ()
    """)
    build("--depfile", "deps/demo.d", archs="80")
    assert built_values() == ["1"]
    depfile = Path("deps/demo.d").read_text()
    assert all(name in depfile for name in ("/spec.py", "/kernels.py", "/cutlass/__init__.py", "/c_source.py"))
    Path("Makefile").write_text("out/libdemo.a:\n\t@echo remade; touch $@\ninclude deps/demo.d\n")
    Path("build.ninja").write_text(
        "rule r\n  command = touch $out\n  description = remade\n  depfile = deps/demo.d\nbuild out/libdemo.a: r\n"
    )
    sh("ninja")
    for tool in ("ninja", "make"):
        for edited in ("odd $ #1/kern.py", "tile.txt"):
            assert "remade" not in sh(tool).stdout
            os.utime(edited, ns=(times("libdemo.a")[0] + 1,) * 2)
            assert "remade" in sh(tool).stdout
