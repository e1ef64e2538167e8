"""Several users of one object, loads that fail, and libraries that change."""

import shutil
from pathlib import Path

import pytest

from c_tools import (
    ARCHIVE,
    INCLUDES,
    NO_BACKTRACE,
    TVM_FFI,
    assert_headers_compile,
    link_with_stand_in,
    shared_library,
    stand_in,
)
from c_tools import HERE as SUPPORT
from harness import STOCK, fresh, sh


def export(options=""):
    import ctypes

    import kernels as k

    ctypes.CDLL(k.runtime(), ctypes.RTLD_GLOBAL)
    k.compile_report(k.PLAIN + options).export_to_c(*(["k.o"] if options else ["."]), "k")


def symbols():
    return sh("nm", "-gj", "--defined-only", "k.o").stdout


# A user of the object, as a plug-in with its own copy of the header's code would be.
USER = """#include "k.h"
    static _Thread_local k_Kernel_Module_t module;
    int NAME(load)(void) { return k_Kernel_Module_Load(&module); }
    int NAME(call)(void) { return cute_dsl_k_wrapper(&module, 1, 1, 0); }
    int NAME(unload)(void) { return k_Kernel_Module_Unload(&module), 0; }
"""
TWO_USERS = """
    #include <assert.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    int a_load(void), a_call(void), a_unload(void), b_load(void), b_call(void), b_unload(void);
    extern int stand_in_loads, stand_in_unloads, stand_in_is_silent;
    static void *churn(void *_) {
        for (int i = 0; i < 300; ++i) assert(!a_load() && !a_call() && !a_call() && !a_unload());
        return NULL;
    }
    int main(void) {
        stand_in_is_silent = 1;
        assert(a_load() == 2 && !a_unload());
        unsetenv("LOAD_STATUS");
        assert(!a_load() && !b_load() && !b_unload() && !a_call() && !a_unload());
        assert(!a_load() && !b_load() && !a_unload() && !a_unload() && !b_call() && !b_unload());
        printf("%d %d ", stand_in_loads, stand_in_unloads);
        pthread_t threads[8];
        for (int i = 0; i < 8; ++i) pthread_create(threads + i, NULL, churn, NULL);
        for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
        printf("%d", stand_in_loads - stand_in_unloads);
    }"""


def users():
    for name in "ab":
        Path(f"{name}.c").write_text(f"#define NAME(verb) {name}_##verb\n{USER}")
    return "a.c", "b.c"


def test_users_in_c_come_and_go_in_any_order():
    fresh(export, **STOCK)
    stocks_symbols = symbols()
    shutil.move("k.o", "stock.o")
    fresh(export)
    assert symbols() == stocks_symbols
    link_with_stand_in(TWO_USERS, *users(), "k.o")
    assert sh("./main", LOAD_STATUS=2).stdout.splitlines()[-1] == "2 2 0"

    # The header works with an object that does not count, and leaves nothing loaded.
    one_user = """int a_load(void), a_call(void), a_unload(void); extern int stand_in_loads, stand_in_unloads;
        int main(void) { return a_load() || a_call() || a_unload() || stand_in_loads != stand_in_unloads; }"""
    link_with_stand_in(one_user, "a.c", "stock.o")
    assert sh("./main").stdout == "sm_90a: 1 2 3 4\n"


@pytest.mark.full
@pytest.mark.once
def test_the_count_goes_round_stocks_load_and_unload_too():
    fresh(export, CUTLASS_DSL_FIXED_DISABLE="load-status")
    assert_headers_compile("k.h")
    source = """#include "k.h"
        int main(void) {
            k_Kernel_Module_t a, b;
            k_Kernel_Module_Load(&a), k_Kernel_Module_Load(&b), k_Kernel_Module_Unload(&b);
            return cute_dsl_k_wrapper(&a, 1, 1, 0);
        }"""
    link_with_stand_in(source, "k.o")
    assert sh("./main").stdout == "sm_90a: 1 2 3 4\n"


@pytest.mark.parametrize("exported_by", [{}, STOCK], ids=["ours", "stock"])
def test_users_in_python_and_c_share_a_library(exported_by):
    def scenario(with_c):
        import ctypes
        import gc
        from unittest import mock

        from cuda.bindings.driver import CUstream
        from cutlass.cutlass_dsl import cuda_jit_executor as executor

        import kernels as k

        library = ctypes.CDLL("./k.so")
        ctypes.c_int.in_dll(library, "stand_in_is_silent").value = 1

        def user():
            function = k.load_module("./k.so").k
            function.num_devices = 1
            call(function)
            return function

        def call(function):
            function(1, 1, CUstream(0))

        def loaded():
            gc.collect()
            loads, unloads = (ctypes.c_int.in_dll(library, f"stand_in_{each}").value for each in ("loads", "unloads"))
            return loads - unloads

        def unload(handle):
            assert library.cudaLibraryUnload(ctypes.c_void_p(int(handle))) == 0

        mock.patch.object(executor.cuda_runtime, "cudaLibraryUnload", unload).start()
        seen = []
        for leaving in (0, 1):
            functions = [user(), user()]
            functions.pop(leaving).jit_module.unload()
            call(functions[0])
            seen.append(loaded())
            functions.clear()
            seen.append(loaded())
        if with_c:
            function = user()
            assert library.a_load() == library.a_unload() == 0
            call(function)
            assert library.a_load() == 0
            del function
            gc.collect()
            seen += [library.a_call(), loaded(), library.a_unload(), loaded()]
        return seen

    fresh(export, **exported_by)
    with_c = not exported_by
    shared_library("k.so", "", *INCLUDES, *users()[:with_c], "k.o", ARCHIVE, *stand_in(), "-Wl,-Bsymbolic")
    assert fresh(scenario, with_c, CUTE_DSL_ARCH="sm_90a").value == [1, 0, 1, 0] + [0, 1, 0, 0] * with_c


def test_a_tvm_ffi_load_is_tried_again_and_done_once():
    source = f"""#include "{SUPPORT}/call_tvm_ffi.h"
        #include <pthread.h>
        #include <unistd.h>
        extern int stand_in_loads, stand_in_unloads, stand_in_is_silent;
        static char *argv[] = {{"", "1"}};
        static void *work(void *_) {{ CALL(k); return NULL; }}
        int main(void) {{
            alarm(20);
            work(NULL), work(NULL);
            unsetenv("LOAD_STATUS"), setenv("DEVICES", "90,80", 1);
            int failed = stand_in_loads;
            stand_in_is_silent = 1;
            pthread_t threads[8];
            for (int i = 0; i < 8; ++i) pthread_create(threads + i, NULL, work, NULL);
            for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
            printf("%d", stand_in_loads - failed);
        }}"""
    fresh(export, " --enable-tvm-ffi", **STOCK)
    stocks_symbols = symbols()
    fresh(export, " --enable-tvm-ffi")
    assert symbols() == stocks_symbols
    link_with_stand_in(source, "k.o", *TVM_FFI)
    for failure in ({"LOAD_STATUS": 2}, {"DEVICES": "80,120"}):
        *errors, loads = sh("./main", **failure, **NO_BACKTRACE).stdout.splitlines()
        assert [each.startswith("RuntimeError: Got Cuda Runtime Error: played") for each in errors] == [True, True]
        assert loads == "1"


def test_a_compiled_function_fails_again():
    def scenario():
        import ctypes
        import signal

        import kernels as k

        signal.alarm(60)
        function = k.compile_report("--enable-tvm-ffi")
        return [k.error_of(function, 1, 1, ctypes.c_void_p()) for _ in range(2)]

    first, second = fresh(scenario, CUTE_DSL_ARCH="sm_90a", CUDA_VISIBLE_DEVICES="", **NO_BACKTRACE).value
    assert "cudaError" in first
    assert second == first


@pytest.mark.once
@pytest.mark.parametrize("beside_pytorch", [False, True])
def test_every_way_in_which_a_library_changes(beside_pytorch):
    def scenario(beside_pytorch):
        import ctypes
        import inspect
        import os
        import shutil

        from cutlass.base_dsl.export.external_binary_module import ExternalBinaryModule

        import kernels as k

        if beside_pytorch:
            ExternalBinaryModule.__init__ = inspect.unwrap(ExternalBinaryModule.__init__)

        def put(version, name):
            os.replace(shutil.copy(f"v{version}", "new"), name)

        def version_in(name):
            try:
                return ctypes.c_int.from_address(k.load_module(name).engine.lookup("version")).value
            except Exception as error:
                return "has changed" in str(error) and "refused"

        put(1, "a.so"), put(1, "b.so"), put(1, "c.so"), put(2, "d.so")
        os.symlink("c.so", "link.so")
        ctypes.CDLL(os.path.abspath("b.so"))
        seen = [version_in("./a.so"), version_in("./link.so")]
        put(1, "a.so")
        seen.append(version_in("./a.so"))
        put(2, "a.so"), put(2, "b.so")
        os.remove("link.so"), os.symlink("d.so", "link.so")
        seen += map(version_in, ["./a.so", "a.so", os.path.abspath("a.so"), "./b.so", "./link.so"])
        os.mkdir("elsewhere"), put(2, "elsewhere/a.so"), os.chdir("elsewhere")
        return [*seen, version_in("./a.so")]

    for version in (1, 2):
        shared_library(f"v{version}", f"int version = {version};")
    assert fresh(scenario, beside_pytorch).value == [1, 1, 1, *["refused"] * 5, 2]


@pytest.mark.parametrize("options", ["", " --enable-tvm-ffi"], ids=["plain", "tvm-ffi"])
def test_a_library_under_a_new_name_runs_its_own_code(options):
    def scenario(tvm_ffi):
        import ctypes

        from cuda.bindings.driver import CUstream

        import kernels as k

        _, new = (k.load_module(f"./{name}.so", enable_tvm_ffi=tvm_ffi).k for name in ("old", "new"))
        if not tvm_ffi:
            new.num_devices = 1
        new(1, 1, CUstream(0))
        ctypes.CDLL(None).fflush(None)

    fresh(export, options)
    shared_library("old.so", "", "k.o", ARCHIVE, *stand_in(), "-Wl,--exclude-libs,ALL")
    shutil.copy("old.so", "new.so")
    assert fresh(scenario, bool(options), CUTE_DSL_ARCH="sm_90a").stdout == "sm_90a: 1 2 3 4\n"
