import copy
import dataclasses
import os
import pickle
import textwrap
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32, cute
from cutlass.cute.runtime import from_dlpack, make_fake_stream

import kernels
from harness import RELEASE, ROOT, STOCK, fresh, needs, run_python
from kernels import PLAIN, TVM_FFI, error_of

BOTH = (PLAIN, TVM_FFI)


def run(scenario, **variables):
    done = run_python(ROOT / "tests/support/observe.py", __file__, scenario.__name__, **variables)
    return done.stdout.rpartition("\nreturned ")[2].strip()


def twice(compiled):
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(compiled))))


@cute.jit
def linear(out: cute.Tensor, x: Int32, slope: Constexpr[int], offset: Int32 = 5, *, more: Int32 = 100):
    out[0] = x * slope + offset + more


def tensor(options, array=None):
    return from_dlpack(np.zeros(1, np.int32) if array is None else array, enable_tvm_ffi=options == TVM_FFI)


def compile_linear(options, slope=2):
    return cute.compile(linear, tensor(options), 1, slope, options=options)


def result(options, function, *arguments, **keywords):
    out = np.zeros(1, np.int32)
    function(tensor(options, out), *arguments, **keywords)
    return int(out[0])


def exported(compiled, options):
    if options == TVM_FFI:
        compiled.export_to_c("f.o", "f")
        return Path("f.o").read_bytes()
    compiled.export_to_c(".", "f")
    return Path("f.o").read_bytes(), Path("f.h").read_text()


def scenario():
    return [result(options, twice(compile_linear(options)), 10) for options in BOTH]


def test_a_compiled_function_pickles(fault):
    fault(scenario, cured=[125, 125], error="TypeError: cannot pickle")


def copies_behave_alike():
    from cutlass_dsl_fixed.cache import stats

    for options in BOTH:
        compiled = compile_linear(options)
        twin = twice(compiled)
        assert "ir_module" not in vars(twin), "loading parsed the module"
        assert type(twin) is type(compiled)
        assert result(options, twin, x=1, more=0) == result(options, twin.to(None), 1, 0, more=5) == 7
        assert result(options, twice(twin), 10) == 125, "a function that has been called"
        assert error_of(twin, tensor(options, np.zeros(1, np.float32)), 1) == error_of(
            compiled, tensor(options, np.zeros(1, np.float32)), 1
        )
        compiled = kernels.compile_scale(options)
        twin = twice(compiled)
        assert twin.kernel_info == compiled.kernel_info != {}
        assert str(twin.ir_module) == str(compiled.ir_module)
        assert exported(twin, options) == exported(compiled, options)
    return sorted(outcome for outcome, each in stats().items() if each["count"])


def test_after_a_miss_and_each_kind_of_hit():
    direct = {"CUTE_DSL_ARCH": "sm_90a", "CUTLASS_DSL_FIXED_CACHE": "direct"}
    assert run(copies_behave_alike, **direct) == "['hit', 'miss']"  # TVM-FFI shares the result of the passes.
    assert run(copies_behave_alike, **direct) == "['direct']"
    assert run(copies_behave_alike, CUTE_DSL_ARCH="sm_90a") == "['hit']"


def test_with_the_cache_disabled_and_for_another_machines_arch():
    assert run(copies_behave_alike, CUTE_DSL_ARCH="sm_80", CUTLASS_DSL_FIXED_DISABLE="compile-cache") == "[]"


def unusual_functions():
    @dataclasses.dataclass(frozen=True)
    class Pair:
        a: Int32
        b: Int32

    @cute.jit
    def add(out, pair: Pair, act: Constexpr = lambda x: x, stream: CUstream = CUstream(0)):  # noqa: B008
        out[0] = act(pair.a + pair.b)

    @cute.jit
    def unannotated(out, x):
        out[0] = Int32(x * 2)
        return x

    @cute.jit
    def nothing():
        pass

    @cute.jit
    def on_a_stream(stream: CUstream = CUstream(64)):  # noqa: B008
        pass

    for options in BOTH:
        pair = Pair(Int32(3), Int32(4))
        compiled = cute.compile(add, tensor(options), pair, stream=make_fake_stream(), options=options)
        compiled.label = "mine"
        assert result(options, twice(compiled), pair=pair) == 7
        assert twice(compiled).label == "mine"
        assert not twice(cute.compile(nothing, options=options))()
        assert "default of `stream`" in error_of(pickle.dumps, cute.compile(on_a_stream, CUstream(0), options=options))
    twin = twice(cute.compile(unannotated, tensor(PLAIN), Float32(1)))
    assert result(PLAIN, twin, 2) == 4, "the integer was not converted"
    assert "is lost" in error_of(int, twin(tensor(PLAIN), 2))
    exported(compile_linear(PLAIN), PLAIN)
    assert "load_module" in error_of(pickle.dumps, kernels.load_module("f.o").f)


def test_unusual_functions():
    run(unusual_functions)


def the_copy_module():
    @cute.jit
    def nothing():
        pass

    def outcome(way, compiled):
        try:
            return way(compiled).engine is compiled.engine
        except Exception as error:
            return type(error).__name__

    functions = [*map(compile_linear, BOTH), cute.compile(nothing, options=TVM_FFI)]
    return [outcome(way, each) for way in (copy.copy, copy.deepcopy) for each in functions]


def test_the_copy_module_does_as_on_stock():
    assert run(the_copy_module) == run(the_copy_module, **STOCK)


class Offsets(NamedTuple):
    first: Int32
    second: Int32


@cute.jit
def shifted(out: cute.Tensor, x: Int32, offsets: Offsets = Offsets(15, 100)):  # noqa: B008
    out[0] = x + offsets.first + offsets.second


def other_installs():
    from cutlass._fixes.process.pickling import loading

    from cutlass_dsl_fixed import __version__
    from cutlass_dsl_fixed.wheels.installation import flavour_of, loaded_compiler

    for options in BOTH:
        data = pickle.dumps(compile_linear(options))
        for here in (RELEASE, f"cu{flavour_of(loaded_compiler())}", os.uname().machine, __version__):
            other = f"z{here[1:]}"
            foreign = twice(pickle.loads(data.replace(here.encode(), other.encode())))
            for words in (error_of(result, options, foreign, 10), error_of(getattr, foreign, "export_to_c")):
                assert f"{other}, and this process has {here}" in words
        with mock.patch.object(loading, "host_cpu", lambda: b"another model"):
            twin = pickle.loads(data)
        assert twin._lazy_module._parsed, "the host code was not made again"
        assert result(options, twin, 10) == result(options, twice(twin), 10) == 125
    compiled = cute.compile(shifted, tensor(TVM_FFI), 1, Offsets(Int32(0), Int32(0)), options=TVM_FFI)
    Path("kernel.pickle").write_bytes(pickle.dumps(compiled))


def test_other_installs_and_a_process_without_the_source():
    def call_it():
        import pickle
        from pathlib import Path

        import numpy

        function, out = pickle.loads(Path("kernel.pickle").read_bytes()), numpy.zeros(1, "int32")
        try:
            function(out, 10)
        except Exception as error:
            return str(error)
        return int(out[0])

    run(other_installs)
    assert fresh(call_it, cold=True, CUTLASS_DSL_FIXED_CACHE=0).value == 125
    assert "cannot be used here" in fresh(call_it, **STOCK).value


def absent_archs():
    @cute.jit
    def no_parameters():
        kernels.show(1, 2, 3, 4).launch(**kernels.ONE_THREAD)

    pickles = [pickle.dumps(kernels.compile_report(each.replace("sm_90a", "sm_100a"))) for each in BOTH]
    bare = pickle.dumps(cute.compile(no_parameters, options="--gpu-arch sm_100a --enable-tvm-ffi"))
    Path("kernels.pickle").write_bytes(pickle.dumps([*pickles, bare]))


@needs("gcc")
def test_loading_starts_no_cuda_and_a_call_names_an_absent_arch(stand_in):
    def call_them(folder):
        import pickle
        from pathlib import Path

        import played_gpus

        driver = played_gpus.plug_in(folder, "90:132")
        from cuda.bindings.driver import CUstream

        from kernels import error_of

        was_started = played_gpus.is_initialised(driver)  # Some releases start it on import.
        plain, ffi, bare = map(pickle.loads, pickle.loads(Path("kernels.pickle").read_bytes()))
        assert played_gpus.is_initialised(driver) == was_started
        played_gpus.start(driver)
        return [error_of(each, 1, 1, CUstream(0)) for each in (plain, ffi)] + [error_of(plain.to), error_of(bare)]

    run(absent_archs)
    for words in fresh(call_them, stand_in, cold=True).value:
        assert "compiled for sm_100a in another process" in words
        assert "CUTE_DSL_ARCH" in words


WORKERS = """
import functools, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor

sys.path.append({here!r})
from test_pickling import BOTH, compile_linear, result

def call(options, compiled):
    return result(options, compiled, 10)

if __name__ == "__main__":
"""


def run_with_workers(program):
    """In /tmp, since the path of a fork server's socket must be short."""
    Path("main.py").write_text(WORKERS.format(here=str(Path(__file__).parent)) + textwrap.indent(program, " " * 4))
    return run_python("main.py", cold=True, TMPDIR="/tmp").stdout.split()


@pytest.mark.full
def test_pools_of_each_start_method():
    program = """
for method in ("fork", "forkserver", "spawn"):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        print(*map(call, BOTH, pool.map(compile_linear, BOTH, (2, 3))))
"""
    assert run_with_workers(program) == ["125", "135"] * 3


@pytest.mark.full
@pytest.mark.once
def test_a_dask_cluster():
    """One worker compiles, and both the other worker and the client call the result."""
    program = """
from distributed import Client, LocalCluster

quiet = dict(host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard": False})
with LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster, Client(cluster) as client:
    maker, caller = client.nthreads()
    for options in BOTH:
        compiled = client.submit(compile_linear, options, workers=maker)
        print(client.submit(call, options, compiled, workers=caller).result(), call(options, compiled.result()))
"""
    assert run_with_workers(program) == ["125"] * 4


@pytest.mark.gpu
def test_copies_from_a_worker_that_sees_no_gpu():
    program = """
import os, kernels
from cuda.bindings.driver import CUstream
from cutlass.cute.runtime import from_dlpack

blind = functools.partial(os.environ.update, CUDA_VISIBLE_DEVICES="")
unstated = ("", "--enable-tvm-ffi")
with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), blind) as pool:
    compiled = list(pool.map(kernels.compile_scale, BOTH + unstated))
import torch

x = torch.ones(1000, device="cuda")
for each, argument in zip(compiled, [from_dlpack(x).mark_layout_dynamic(), x] * 2):
    try:
        each(2.0, argument, CUstream(0))
        each(2.0, argument, CUstream(0))
        print(x.sum().item())
    except Exception as error:
        print("refused" if "compiled for sm_100a in another process" in str(error) else repr(error))
"""
    pytest.importorskip("torch")
    assert run_with_workers(program) == ["4000.0", "16000.0", "refused", "refused"]
