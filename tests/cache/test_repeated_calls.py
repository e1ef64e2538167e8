"""Under `direct`, a repeated call of a `@cute.jit` function launches with no trace, and sees what a trace would."""

from pathlib import Path

import pytest

from harness import fresh


def calls():
    """Each result, and whether the call went as far as the DSL's `generate_mlir`."""
    import os
    import sys
    import types

    import cutlass
    import numpy
    from cutlass import cute
    from cutlass.cute.runtime import from_dlpack

    global TILE
    TILE, table, lib, cell = 1, {"tile": [0]}, types.ModuleType("lib"), 0
    lib.TILE = 0

    def helper(default=0):
        return default

    class Kernel:
        shared = 0

        def __init__(self):
            self.own = 0

        @cute.jit
        def __call__(self, out, n, constant: cutlass.Constexpr = 0, *, pair=(0, 0)):
            self.sizes, self.layout = [self.own], cute.make_layout(2)
            known = TILE + table["tile"][0] + lib.TILE + cell + self.own + self.shared + helper() + constant
            known += len(helper.__annotations__)
            out[0] = (n + pair[1] + known + int(os.getenv("TILE", "0")) + cute.ceil_div(0, 2)).to(out.element_type)
            print("traced for", known)
            return known

    kernel, results = Kernel(), []

    def call(*args, dtype="int64", wrap=from_dlpack, **kwargs):
        for _ in range(4):  # The first calls change the attributes, and so the inputs of the next.
            array, builds = numpy.zeros(1, dtype), []
            sys.setprofile(lambda frame, *_, builds=builds: builds.append(frame.f_code.co_name == "generate_mlir"))
            known = kernel(wrap(array), *args or [0], **kwargs)
            sys.setprofile(None)
            results.append([array.item(), known, kernel.sizes, any(builds)])

    call()
    call(7)
    call(2.5, dtype="float32")
    call(cutlass.Int64(2**40))
    call(0, 3)
    call(pair=(0, 5))
    call(wrap=lambda array: array)
    for change in (
        lambda: globals().update(TILE=2),
        lambda: table["tile"].insert(0, 1),
        lambda: setattr(lib, "TILE", 1),
        lambda: setattr(kernel, "own", 1),
        lambda: setattr(Kernel, "shared", 1),
        lambda: setattr(helper, "__defaults__", (1,)),
        lambda: setattr(helper, "__code__", (lambda default: 2 * default).__code__),
        lambda: setattr(kernel, "__class__", type("Derived", (Kernel,), {"shared": 2})),
        lambda: helper.__annotations__.update(default=int),
        lambda: os.environ.update(TILE="1"),
        lambda: setattr(cute, "ceil_div", lambda a, b: 1),
    ):
        change()
        call()
    cell = 1
    call()
    return results


def test_a_repeated_call_sees_each_change():
    off, cold, warm = (
        fresh(calls, CUTLASS_DSL_FIXED_CACHE=level, CUTLASS_DSL_FIXED_CACHE_LOG=f"{number}.log")
        for number, level in enumerate(("0", "direct", "direct"))
    )
    assert [each[0] for each in off.value[3::4]] == [1, 8, 3.5, 2**40 + 1, 4, 6, 1, *range(2, 14)]
    for done in (cold, warm):
        assert ([each[:3] for each in done.value], done.stdout, done.stderr) == (
            [each[:3] for each in off.value],
            off.stdout,
            off.stderr,
        )
        assert [each[3] for each in done.value[3::4]] == [False] * 19
    assert Path("2.log").read_text().startswith("direct ")
    assert "miss" not in Path("2.log").read_text()


@pytest.mark.parametrize("variables", [{}, {"CUTE_DSL_ENABLE_TVM_FFI": 1}])
def test_a_repeated_call_takes_its_own_values_and_refuses_what_the_first_would(variables):
    def scenario():
        import numpy
        from cutlass import Int8, cute
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @cute.jit
        def store(out, n: Int8, nothing=None):
            out[0] = cute.size(out) * 100 + n.to(cute.Int32)

        arrays = [numpy.zeros(size, "int32") for size in (1, 1, 2, 1, 2)]
        for number, array in enumerate(arrays):
            store(from_dlpack(array), number)
        return [int(each[0]) for each in arrays], k.error_of(store, from_dlpack(arrays[0]), 1000)

    off, direct = (fresh(scenario, CUTLASS_DSL_FIXED_CACHE=level, **variables).value for level in ("0", "direct"))
    assert off == direct
    assert direct[0] == [100, 101, 202, 103, 204]


def test_a_repeated_call_tells_tensors_apart_by_all_of_their_type():
    def scenario():
        import numpy
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        @cute.jit
        def show(x):
            print(x.type, x.element_type)

        for _ in range(2):
            for dtype in ("int8", "uint8"):
                array = numpy.zeros((16, 16), dtype)
                show(from_dlpack(array))
                show(from_dlpack(array.T))
                show(from_dlpack(array, assumed_align=16))
                show(from_dlpack(array).mark_layout_dynamic())
                show(from_dlpack(array, use_32bit_stride=True).mark_layout_dynamic())
                show(from_dlpack(array).mark_compact_shape_dynamic(1, divisibility=4))
                show(from_dlpack(array).mark_compact_shape_dynamic(1, divisibility=8))

    off, direct = (fresh(scenario, CUTLASS_DSL_FIXED_CACHE=level).stdout for level in ("0", "direct"))
    assert (direct, len({*direct.splitlines()})) == (off, 14)


def test_a_function_that_cannot_be_recorded_is_traced_at_each_call():
    def scenario():
        from cutlass import cute

        seen = []

        @cute.jit
        def note():
            seen.append(len(seen))

        for _ in range(3):
            note()
        return seen

    assert fresh(scenario, CUTLASS_DSL_FIXED_CACHE="direct").value == [0, 1, 2]


def test_a_repeated_call_sees_a_librarys_flag_and_verify_checks_repeated_calls():
    def scenario():
        import os
        import string
        import sys
        import types

        import numpy
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        flags, array, results = {"exact": 0, "fast": 0}, numpy.zeros(1, "int32"), []
        # As PyTorch keeps its flags.
        library = sys.modules["numpy.flags"] = types.ModuleType("numpy.flags")
        library.__class__ = type("Flags", (types.ModuleType,), {"exact": property(lambda _: flags["exact"])})
        vars(string)["__getattr__"] = lambda name: flags[name] if name in flags else object.__getattribute__(0, name)

        @cute.jit
        def store(out):
            out[0] = library.exact + 2 * string.fast

        for change in ({}, {}, {"exact": 1}, {}, {"fast": 1}):
            flags.update(change)
            store(from_dlpack(array))
            results.append(int(array[0]))

        @cute.jit
        def seven(out):
            out[0] = 7

        os.environ["CUTLASS_DSL_FIXED_CACHE"] = "verify"
        for _ in range(3):
            seven(from_dlpack(array))
        known = vars(seven.__wrapped__)["_dsl_known_calls"]
        known.update({key: each._replace(program_to_verify="another") for key, each in known.items()})
        return results, k.error_of(seven, from_dlpack(array))

    results, error = fresh(scenario, CUTE_DSL_ARCH="sm_90a", CUTLASS_DSL_FIXED_CACHE="direct").value
    assert results == [0, 0, 1, 1, 3]
    assert "the program of a repeated call" in error


@pytest.mark.parametrize("variables", [{}, {"CUTE_DSL_ENABLE_TVM_FFI": 1}])
def test_a_repeated_call_survives_the_dsl_dropping_its_entry(variables):
    def scenario():
        import cutlass
        import numpy
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        @cute.jit
        def store(out, n: cutlass.Constexpr):
            out[0] = n

        array, results = numpy.zeros(1, "int32"), []
        for number in (1, 1, 2, 1, 2, 2):
            store(from_dlpack(array), number)
            results.append(int(array[0]))
        return results

    variables = variables | {"CUTE_DSL_JIT_CACHE_MAX_ELEMS": 1, "CUTLASS_DSL_FIXED_CACHE": "direct"}
    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a", **variables)
    assert (done.value, done.stderr) == ([1, 1, 2, 1, 2, 2], "")
