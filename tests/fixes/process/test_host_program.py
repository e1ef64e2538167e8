"""The program that imports `cutlass` stays its own."""

import sys

import pytest
from cutlass._fixes.process.argv import _own_arguments

from harness import fresh


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-d cuda -h node7 --help -diag fail --diagnostic fail", ""),
        ("x -diagnostic", "-diagnostic"),
        ("-diagnostic fail -d 1", "-diagnostic fail"),
        ("-diagnostic=fail", "-diagnostic fail"),
        ("-diagnostic data.csv", "-diagnostic"),
        ("-- -diagnostic", ""),
    ],
)
def test_only_the_exact_flag_is_read(given, expected, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py", *given.split()])
    assert _own_arguments(["all", "fail"]) == expected.split()


def test_the_flag_still_works_and_argv_is_never_swapped():
    def scenario():
        import sys

        from cutlass._mlir import ir

        import kernels as k

        sys.argv = argv = ["train.py", "-d", "cuda", "-diagnostic", "fail"]
        seen = set()
        sys.setprofile(lambda *_: seen.add((sys.argv is argv, len(argv))))
        with ir.Context() as context:
            k.cutlass.cutlass_dsl.CuTeDSL._get_dsl().diagnostic()
            sys.setprofile(None)
            return seen, context.emit_error_diagnostics

    assert fresh(scenario).value == ({(True, 5)}, True)


def test_native_handlers_and_the_signal_stack_survive_exports_from_threads():
    def scenario():
        import ctypes
        import faulthandler
        import signal
        from concurrent.futures import ThreadPoolExecutor

        import tvm_ffi  # noqa: F401
        from cutlass._fixes.exporting import baseline_cpu

        import kernels as k

        def state():
            records = [(ctypes.c_void_p * 32)() for _ in range(32)]
            ctypes.CDLL(None).sigaltstack(None, records[0])
            for number in range(1, 32):
                ctypes.CDLL(None).sigaction(number, None, records[number])
            return [record[0] for record in records]

        def export(name):
            before = state()
            compiled.export_to_c(".", name)
            return before[0] == state()[0]

        baseline_cpu._BASELINES.clear()  # Only a dump for the build machine's CPU installs LLVM's handlers.
        faulthandler.register(signal.SIGUSR2)
        signal.signal(signal.SIGTERM, print)
        compiled, before = k.compile_scale(), state()
        with ThreadPoolExecutor(3) as pool:
            same_stacks = list(pool.map(export, "abc"))
        return same_stacks, before == state()

    assert fresh(scenario, CUTE_DSL_ARCH="sm_90a").value == ([True] * 3, True)


def test_a_handler_set_during_the_export_stays():
    def scenario():
        import signal

        from cutlass._fixes.process.signals import restore_signal_handlers

        import kernels  # noqa: F401

        received = []
        restore_signal_handlers(signal.signal)(signal.SIGUSR1, lambda *_: received.append(1))
        signal.raise_signal(signal.SIGUSR1)
        return received

    assert fresh(scenario).value == [1]


def test_threads_compile_call_and_export_at_once():
    def scenario():
        import sys
        from concurrent.futures import ThreadPoolExecutor

        import kernels as k

        def work(number):
            k.host_only(number)
            return k.compile_scale(f"--gpu-arch {archs[number % 2]}").dump_to_object("k")

        archs, streams = ["sm_80", "sm_90a"], (sys.stdout, sys.stderr)
        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor(4) as pool:
            objects = list(pool.map(work, range(8)))
        alone = [k.compile_scale(f"--gpu-arch {arch}").dump_to_object("k") for arch in archs]
        return objects == alone * 4, streams == (sys.stdout, sys.stderr)

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert done.value == (True, True)
    assert sorted(done.stdout.split()) == [f"n={number}" for number in range(8)]


def test_a_compiled_function_runs_while_another_thread_compiles():
    def scenario():
        import threading

        import kernels as k

        compiled = k.cute.compile(k.host_only, 0, options=k.PLAIN)
        caller = threading.Thread(target=compiled, args=(7,), daemon=True)
        finished = []

        @k.cute.jit(preprocess=False)
        def waiting():
            caller.start()
            caller.join(60)
            finished.append(not caller.is_alive())

        k.cute.compile(waiting, options=k.PLAIN)
        return finished

    assert fresh(scenario).value == [True]


def test_a_call_of_a_compiled_function_runs_no_code_of_ours():
    def scenario():
        import sys

        import kernels as k

        @k.cute.jit
        def no_scalar():  # A plain call's scalars go through our converter.
            k.host_only(1)

        plain, tvm_ffi = k.cute.compile(no_scalar, options=k.PLAIN), k.cute.compile(k.host_only, 0, options=k.TVM_FFI)
        files = set()
        sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
        plain()
        tvm_ffi(1)
        sys.setprofile(None)
        return [file for file in files if "_fixes" in file]

    done = fresh(scenario)
    assert (done.value, done.stdout.split()) == ([], ["n=1", "n=1"])


def call_twice():
    import kernels as k

    k.host_only(1)
    k.host_only(2)


@pytest.mark.parametrize("variable", ["CUTE_DSL_CACHE_DIR", "TMPDIR"])
@pytest.mark.parametrize("folder", ["/dev/null/elsewhere", "/sys"])
def test_a_folder_that_cannot_be_written_warns_once(variable, folder):
    done = fresh(call_twice, CUTE_DSL_ARCH="sm_90a", **{variable: folder})
    assert done.stdout.split() == ["n=1", "n=2"]
    assert done.stderr.count(f"cannot write the cache in {folder}") == 1


@pytest.mark.parametrize(("arch", "options"), [(' "sm_80"\r', ""), ("", "--gpu-arch sm_80"), ("sm_100a", "")])
def test_a_given_arch_is_not_announced(arch, options):
    def scenario(options):
        import re

        import kernels as k

        return re.search(r"-arch (\w+)", str(k.compile_scale(options).ir_module))[1]

    done = fresh(scenario, options, CUTE_DSL_ARCH=arch, CUDA_VISIBLE_DEVICES="")
    assert (done.value, done.stderr) == ("sm_100a" if arch == "sm_100a" else "sm_80", "")
