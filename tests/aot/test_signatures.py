"""The signatures that real kernels have, and those on which archs must agree."""

from pathlib import Path

import pytest

from c_tools import INCLUDES, assert_headers_compile, make_calls
from harness import sh
from specs import build, write_spec

PRELUDE = """
    import dataclasses, functools, typing
    from cutlass import Constexpr, Float16, Float32, Int32, Int64, cute
    from cutlass.base_dsl.typing import get_mlir_types

    def vector(dtype=Float32):
        return k.scale_arguments(dtype)[1]

    def export(name, *returned):
        aot.export(name=name)(lambda arch: returned)
"""


def test_keywords_partials_and_defaults():
    write_spec(
        PRELUDE
        + """
    @cute.jit
    def g(n: Int32, bias=None, step: Int64 = 2**40, eps: Float32 = 0.5, *, scale: Constexpr = 1):
        cute.printf("{} {} {}", n * scale, step, Int32(eps * 10))

    @cute.jit
    def odd(half: Float16 = 2.0, pair=(3, 4), *, n: Int32):
        cute.printf("{} {} {}", Int32(Float32(half)), pair[0] + pair[1], n)

    class Kernel:
        @cute.jit
        def __call__(self, k: Int32 = -7):
            cute.printf("{}", k)

        @classmethod
        @cute.jit
        def of_the_class(cls, k: Int32):
            cute.printf("{}", k)

    export("keywords", g, (0,), {"scale": 3, "eps": 0.0})
    export("partial", functools.partial(g, scale=2, step=9), (0,))
    export("leading", functools.partial(g, 4), (None, 0), {})
    export("positional", g, (0,))
    export("no_keywords", g, (0,), {})
    export("given", g, (0, None, 0, 0.0))
    export("odd", odd, (), {"n": 0})
    export("object", Kernel(), ())
    export("method", Kernel().__call__, (), {})
    export("of_the_class", Kernel.of_the_class, (0,))
    """
    )
    build(archs="sm_90a")
    calls = {
        "demo_keywords(5, 1.5)": f"15 {2**40} 15 0",
        "demo_partial(5)": "10 9 5 0",
        "demo_leading(6)": "4 6 5 0",
        "demo_positional(5)": f"5 {2**40} 5 0",
        "demo_given(5, 6, 0.25f)": "5 6 2 0",
        "demo_odd(8)": "2 7 8 0",
        "demo_object()": "-7 0",
        "demo_method()": "-7 0",
        "demo_of_the_class(3)": "3 0",
    }
    assert make_calls(calls) == list(calls.values())
    assert_headers_compile("out/demo.h")
    header = Path("out/demo.h").read_text()
    assert all(f"int32_t demo_{name}(int32_t n);" in header for name in ("positional", "no_keywords"))
    sh("g++", "-Wall", "-Werror", *INCLUDES, "-fsyntax-only", "-xc++", "main.c")


def test_named_tuples_and_dataclasses():
    write_spec(
        PRELUDE
        + """
    class Inner(typing.NamedTuple):
        N: Int64
        absent: object = None

    class Outer(typing.NamedTuple):
        new: cute.Tensor
        tile: Constexpr[int]
        inner: Inner
        mixed: tuple
        mixed_item0: cute.Tensor  # Its type would have the name of `mixed[0]`'s.

    @dataclasses.dataclass
    class Settings:
        x: cute.Tensor
        wide: "Int64"
        count: int
        tile: Constexpr[int] = 4

    class Tile(typing.NamedTuple):
        m: Int32 = 2
        n: Int32 = Int32(3)

    class Defaulted(typing.NamedTuple):
        tile: Tile
        x: cute.Tensor
        given: Int32 = 5
        scale: Float32 = 1.5

    @dataclasses.dataclass(frozen=True)
    class Frozen:
        inner: Defaulted
        step: int = 7

    class Two(typing.NamedTuple):
        a: object
        b: object

    @cute.jit
    def outer(nothing, p: Outer, last: Int32):
        cute.printf("{} {} {} {} {}", p.new.shape[0], p.tile * p.inner.N, p.mixed[0].shape[0], p.mixed[1], last)

    @cute.jit
    def settings(p: Settings):
        cute.printf("{} {} {}", p.x.shape[0], p.wide, p.count * p.tile)

    @cute.jit
    def tensors(p):
        cute.printf("{} {}", p.a.shape[0], p.b.shape[0])

    @cute.jit
    def sizes(p):
        cute.printf("{} {}", p.a, p.b)

    @cute.jit
    def defaults(t: Tile, p: Frozen):
        inner = p.inner
        cute.printf("{} {} {} {}", t.m * t.n, inner.tile.m * inner.tile.n, inner.x.shape[0], inner.given)
        cute.printf("{} {}", Int32(inner.scale * 2), p.step)

    @cute.jit
    def shapes(static: cute.Shape, mixed: cute.Shape, tile: Constexpr):
        assert type(tile.m) is int
        cute.printf("{}", static.a * mixed.a * mixed.b * tile.m)

    export("defaults", defaults, (Tile(), Frozen(Defaulted(Tile(0), vector(), 0))))
    export("shapes", shapes, (Two(2, 1), Two(3, Int32(0)), Tile(5)))
    static = k.make_fake_tensor(Float32, (4,), (1,))
    export("outer", outer, (Two(None, 3), Outer(vector(), 10, Inner(0), (vector(), Int32(0)), static), 0))
    export("settings", settings, (Settings(vector(), 0, 0),))
    export("tensors", tensors, (Two(vector(), vector(Float16)),))
    export("sizes", sizes, (Two(Int32(0), Int32(0)),))
    """
    )
    build(archs="sm_90a")
    assert_headers_compile("out/demo.h", before="#define N 1\n")
    header = Path("out/demo.h").read_text()
    assert all(f"demo_{name}(demo_{name}_p_t *p);" in header for name in ("tensors", "sizes"))
    calls = {
        "demo_outer(&(demo_outer_p_t){.new_ = {0, {1}}, .inner = {.N = 2}, .mixed = {{0, {3}}, 4}}, 5)": "1 20 3 4 5 0",
        "demo_outer(&(demo_outer_p_t){.new_ = {(void *)2}}, 5)": (
            "1 demo_outer: p.new_.data is 0x2, and must be aligned to 4 bytes"
        ),
        "demo_settings(&(demo_settings_p_t){.x = {0, {1}}, .wide = 1LL << 40, .count = 3})": f"1 {2**40} 12 0",
        "demo_tensors(&(demo_tensors_p_t){.a = {0, {1}}, .b = {0, {2}}})": "1 2 0",
        "demo_sizes(&(demo_sizes_p_t){.a = 1, .b = 2})": "1 2 0",
        "demo_defaults(&(demo_defaults_p_t){{.tile = {.m = 4}, .x = {0, {1}}, .given = 2}})": "6 12 1 2 3 7 0",
        "demo_shapes(NULL, &(demo_shapes_mixed_t){.b = 7})": "210 0",
    }
    assert make_calls(calls) == list(calls.values())


@pytest.mark.once
def test_archs_may_differ_in_names_nones_and_defaults():
    write_spec(
        PRELUDE
        + """
    @cute.jit
    def old(x, step: Int32):
        cute.printf("{}", x.shape[0] + step)

    @cute.jit
    def new(mX, absent, increment: Int32, extra: Int32 = 100):
        cute.printf("{}", mX.shape[0] + increment + extra)

    aot.export(name="f")(lambda arch: (old, (vector(), 0)) if arch == "sm_80" else (new, (vector(), None, 0)))
    """
    )
    build()
    calls = ["demo_f(&(demo_f_x_t){0, {1}}, 2)", "demo_f(&(demo_f_x_t){0, {3}}, 4)"]
    assert "demo_f_mX_t" not in Path("out/demo.h").read_text()
    assert make_calls(calls) == ["103 0", "107 0"]
    assert make_calls(calls, DEVICES="80") == ["3 0", "7 0"]


@pytest.mark.once
@pytest.mark.parametrize("flags", [(), ("--tvm-ffi",)])
def test_archs_that_disagree_are_refused(flags):
    write_spec(
        PRELUDE
        + """
    @cute.jit
    def ab(a, b=0):
        pass

    @cute.jit
    def ba(b, a):
        pass

    @aot.export
    def pointee(arch):
        return ab, (cute.runtime.make_ptr(Float32 if arch == "sm_80" else Float16, 0),)

    aot.export(name="swapped")(lambda arch: (ab if arch == "sm_80" else ba, (), {"a": 0, "b": 0}))
    """
    )
    said = build(*flags, check=False).stderr
    assert "demo_pointee: the signatures differ" in said
    assert "pointee for sm_90a: (a: pointer to Float16" in said
    assert "demo_swapped: the signatures differ" in said


def test_what_cannot_be_exported_is_refused_by_name():
    write_spec(
        PRELUDE
        + """
    class Swapped(typing.NamedTuple):
        a: Int32
        b: Int32

        def __get_mlir_types__(self):
            return get_mlir_types((self.b, self.a))

        def __new_from_mlir_values__(self, values):
            return Swapped(Int32(values[1]), Int32(values[0]))

    @cute.jit
    def takes(p):
        pass

    export("swapped", takes, (Swapped(Int32(0), Int32(0)),))
    export("keyword", takes, (0,), {"pipeline": "x"})
    for name, options in {"a": "--gpu sm_80", "b": "--gpu-a=sm_80", "c": "--enable-tvm"}.items():
        aot.export(name=name, options=options)(lambda arch: (takes, (0,)))
    """
    )
    said = build(archs="sm_90a", check=False).stderr
    assert "Swapped does not pass its fields in order" in said
    assert "has no parameter pipeline" in said
    assert said.count("which the build decides") == 3
