"""`aot.capture` exports what a library's own entry point compiles."""

import json
from pathlib import Path

import pytest

from c_tools import make_calls
from specs import build, built_values, write_spec

LIBRARY = """
import os
import cutlass
from cutlass import cute

ARCH = os.environ.get("LIBRARY_ARCH", "none")  # Read once, on import.

@cute.jit
def scaled(n: cutlass.Int32, by: cutlass.Constexpr):
    cute.printf("{}", n * by)

@cute.kernel
def nothing():
    pass

class Says:
    def __init__(self, text):
        self.text = text

    @cute.jit
    def __call__(self):
        cute.printf(f"value=[{self.text}]")
        nothing().launch(grid=(1, 1, 1), block=(1, 1, 1))

def several(first):
    try:
        cute.compile(scaled, cutlass.Int32(0), by=first, options="--enable-tvm-ffi --gpu-arch sm_120")(1)
        cute.compile[cute.EnableTVMFFI](scaled, cutlass.Int32(0), first + 1).to(None)(1)
    except Exception:
        raise SystemExit("it fell back")
    cute.compile(Says("third"))()
    raise SystemExit("it went on")

def tuned():
    cute.compile[cute.GPUArch("sm_120")](Says(ARCH), options="--opt-level 1 --ptxas-options=--maxrregcount=40")
"""


@pytest.fixture(autouse=True)
def library():
    Path("library.py").write_text(LIBRARY)


def test_one_of_several_kernels_is_chosen():
    write_spec("""
        import library
        aot.export(name="first")(lambda arch: aot.capture(library.several, first=3))
        aot.export(name="second")(lambda arch: aot.capture[1](library.several, 3))
        aot.export(name="third")(lambda arch: aot.capture["Says"](library.several, 3))
    """)
    build(archs="90a")
    assert make_calls(["demo_first(5)", "demo_second(5)"]) == ["15 0", "20 0"]
    assert built_values() == ["third"]


@pytest.mark.parametrize("flags", [(), ("--tvm-ffi",)])
def test_the_librarys_options_are_kept_and_the_exports_come_first(flags):
    write_spec("""
        import library
        def direct(arch):
            return library.Says("none"), ()
        def captured(arch):
            return aot.capture(library.tuned)
        kept, level = "--ptxas-options=--maxrregcount=40", os.environ["LEVEL"]
        if os.environ.get("DIRECT"):
            aot.export(name="f", options=f"{level or '--opt-level 1'} {kept}")(direct)
        else:
            aot.export(name="f", options=level)(captured)
    """)

    def image(**variables):
        build(*flags, archs="90a", **variables)
        return json.loads(Path("out/demo.manifest.json").read_text())["kernels"]["demo_f"]["sm_90a"]

    for level in ("", "--opt-level 3"):
        assert image(LEVEL=level) == image(LEVEL=level, DIRECT=1)
        assert b"-maxrregcount 40" in Path("out/libdemo.a").read_bytes()


@pytest.mark.once
def test_a_library_is_imported_under_each_archs_variables():
    write_spec("""
        import library
        @aot.export(environment=lambda arch: {"LIBRARY_ARCH": arch})
        def told(arch):
            return aot.capture(library.tuned)
        aot.export(name="untold")(lambda arch: aot.capture(library.tuned) if arch == "sm_80" else None)
    """)
    build("--depfile", "demo.d")
    assert sorted(built_values()) == ["none", "sm_80", "sm_90a"]
    assert "/library.py" in Path("demo.d").read_text()


@pytest.mark.once
def test_failures_say_what_was_compiled():
    write_spec("""
        import library
        assert not os.environ.get("BROKEN")
        aot.export(name="cached")(lambda arch: aot.capture(lambda: None))
        aot.export(name="missing")(lambda arch: aot.capture["Backward"](library.tuned))
        aot.export(name="spec", environment={"BROKEN": True})(lambda arch: None)
    """)
    cached, missing, spec = build(archs="80", check=False).stderr.partition("failed:")[2].split(" for sm_80: ")[1:]
    assert "did not call cute.compile. The library's own cache may have answered" in cached
    assert "tuned compiled no kernel 'Backward', only [0] Says." in missing
    assert "is broken: AssertionError (spec.py:6)" in spec
