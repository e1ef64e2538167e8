from pathlib import Path

import numpy as np
import pytest
from cutlass import cute
from cutlass.cute.runtime import from_dlpack, load_module

from harness import STOCK, fresh


@cute.jit
def copy_first(out, source):
    out[0] = source[0]


def outcome(function):
    out = np.zeros(1, np.int32)
    try:
        function(from_dlpack(out), from_dlpack(np.full(1, 6, np.float32)))
    except Exception as error:
        return "refused" if "`source`" in str(error) else str(error)
    return out[0].item()


def compiled():
    example = from_dlpack(np.zeros(1, np.int32))
    return cute.compile(copy_first, example, example, options="--gpu-arch sm_90a")


def another_type():
    return outcome(compiled())


def another_type_for_a_loaded_function():
    compiled().export_to_c(".", "k")
    return outcome(load_module("k.o").k)


@pytest.mark.parametrize("scenario", [another_type, another_type_for_a_loaded_function])
def test_floats_are_given_for_integers(fault, scenario):
    fault(scenario, cured="refused", symptom=1086324736)


def refusals():
    import re

    import numpy as np
    from cutlass import cute

    @cute.jit
    def f(out, pair, n):
        out[0] = pair[0] + n

    out = np.zeros(1, np.int32)
    pack = cute.compile(f, out, (1, 2), 3, options="--gpu-arch sm_90a").generate_execution_args
    named = []
    for arguments in ((np.zeros(1), (1, 2), 3), (out, (1, 2, 3), 3), (out, (1, 2), 2.5)):
        try:
            pack(*arguments)
        except Exception as error:
            named += re.findall(r"CUTLASS_DSL_FIXED_DISABLE=(\S+)", str(error)) or [repr(error)]
    return named


@pytest.mark.parametrize(
    ("disabled", "left"),
    [
        ("", ["checked-arguments", "checked-arguments", "scalar-arguments"]),
        ("checked-arguments", ["scalar-arguments"]),
        ("scalar-arguments", []),
    ],
)
def test_a_refusal_names_the_setting_that_disables_it(disabled, left):
    assert fresh(refusals, CUTLASS_DSL_FIXED_DISABLE=disabled).value == left


def export_or_call(is_an_export):
    import numpy as np
    from cutlass import cute
    from cutlass.cute.runtime import from_dlpack, load_module

    @cute.jit
    def copy_first(out, source):
        out[0] = source[0]

    out = np.zeros(1, np.int32)
    if is_an_export:
        return cute.compile(copy_first, from_dlpack(out), from_dlpack(out)).export_to_c(".", "k")
    try:
        load_module("./k.o").k(from_dlpack(out), from_dlpack(np.full(1, 6, np.float32)))
    except Exception as error:
        return "refused" if "`source`" in str(error) else str(error)
    return out[0].item()


@pytest.mark.parametrize(("exporter", "loader"), [(STOCK, {}), ({}, STOCK)], ids=["from stock", "to stock"])
def test_objects_pass_between_stock_and_us_and_run_unchecked(exporter, loader):
    fresh(export_or_call, True, CUTE_DSL_ARCH="sm_90a", **exporter)
    assert fresh(export_or_call, False, CUTE_DSL_ARCH="sm_90a", **loader).value == 1086324736


def with_a_stored_description(path):
    import dataclasses
    import pickle
    import re
    from pathlib import Path
    from typing import NamedTuple

    import numpy as np
    from cuda.bindings.driver import CUstream
    from cutlass import Int32, cute
    from cutlass.cute.runtime import from_dlpack, load_module, make_ptr

    @dataclasses.dataclass
    class Scale:
        by: Int32

    class Tile(NamedTuple):
        size: int

    @cute.jit
    def f(out, source, pair, scale, tile, nothing, stream):
        out[0, 0] = source[0] + pair[0] * scale.by + tile.size + int(nothing is not None)

    out, source = np.zeros((2, 2), np.int32), np.full(4, 100, np.int32)
    tensor, pointer = from_dlpack(out, 8).mark_layout_dynamic(), make_ptr(Int32, source.ctypes.data)
    right = [tensor, pointer, (2, 1.5), Scale(3), Tile(4), None, CUstream(0)]
    compiled = cute.compile(f, *right)
    right[3] = Scale(3)  # The trace has left its own value in the example.
    description = vars(compiled.execution_args).pop("description")
    is_plain = repr(pickle.loads(pickle.dumps(description))) == repr(description)
    processor = compiled.export_provider.signature_processor
    dumps, stored = processor.dumps, Path(path).read_bytes()
    processor.dumps = lambda signature: dumps(signature) + b"\0cutlass-dsl-fixed parameters 1\0" + stored
    Path("k.o").write_bytes(compiled.dump_to_object("k"))
    loaded, refused = load_module("./k.o").k, []
    wrong = [from_dlpack(np.zeros((2, 2))), 1.5, (2.5, 1.5), Scale(2**40), Tile(5), 1, None]
    for index, each in enumerate(wrong):
        try:
            loaded(*right[:index], each, *right[index + 1 :])
        except Exception as error:
            refused += re.findall(r"argument `(.*?)`", str(error))
    loaded(*right)
    return is_plain, refused, out[0, 0].item()


def test_an_object_with_a_description_of_format_1_is_checked():
    """A released version wrote that file, so it must not be made anew."""
    stored = str(Path(__file__).with_name("parameters_format_1.json"))
    refused = ["out", "source", "pair[0]", "scale.by", "tile.size", "nothing", "stream"]
    assert fresh(with_a_stored_description, stored, CUTE_DSL_ARCH="sm_90a").value == (True, refused, 110)


def test_a_function_from_the_direct_cache_is_checked(tmp_path):
    settings = {"CUTE_DSL_ARCH": "sm_90a", "CUTLASS_DSL_FIXED_CACHE": "direct"}
    log = tmp_path / "log"
    for _ in range(2):
        fresh(export_or_call, True, CUTLASS_DSL_FIXED_CACHE_LOG=str(log), **settings)
    assert "direct" in log.read_text().splitlines()[-1].split()
    assert fresh(export_or_call, False, **settings).value == "refused"


@pytest.mark.gpu
def test_a_refused_call_leaves_the_context_usable():
    def scenario():
        import ctypes

        import numpy as np
        from cuda.bindings import runtime
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        @cute.kernel
        def double(x):
            i = cute.arch.thread_idx()[0]
            x[i] = 2 * x[i]

        @cute.jit
        def launch(x):
            double(x).launch(grid=(1, 1, 1), block=(x.shape[0], 1, 1))

        _, address = runtime.cudaMallocHost(32)
        x = np.ctypeslib.as_array((ctypes.c_float * 8).from_address(address))
        x[:] = range(8)
        compiled, refusals = cute.compile(launch, from_dlpack(x, 16).mark_layout_dynamic()), []
        for wrong in (from_dlpack(x), x.view(np.int32), x[1:], x[::2], None):
            try:
                compiled(wrong)
            except Exception as error:
                refusals.append("`x`" in str(error))
        compiled(x)
        return refusals, int(runtime.cudaDeviceSynchronize()[0]), x.tolist()

    assert fresh(scenario).value == ([True] * 5, 0, [0, 2, 4, 6, 8, 10, 12, 14])


def test_a_constexpr_argument_that_is_passed_again_is_refused():
    def calls():
        import numpy as np
        from cutlass import Constexpr, Int32, cute
        from cutlass.cute.runtime import from_dlpack

        import kernels as k

        @cute.jit
        def f(out: cute.Tensor, step: Constexpr, n: Int32):
            out[0] = n + step

        tensor = from_dlpack(out := np.zeros(1, np.int32))
        compiled = cute.compile(f, tensor, 3, 0)
        compiled(tensor, 4)
        return out[0].item(), [k.error_of(each, tensor, 3, 4) for each in (compiled, compiled.to(None))]

    result, (of_the_function, of_its_executor) = fresh(calls).value
    assert result == 7
    assert "leave `step` out" in of_its_executor
    assert "leave `step` out" in of_the_function or "extra workspace" in of_the_function  # The DSL's, from 4.8.0.
