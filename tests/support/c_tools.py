"""Building C programs round exported objects."""

import functools
import os
import re
from pathlib import Path

from cutlass_dsl_fixed.wheels.flavour_choice import choose
from cutlass_dsl_fixed.wheels.linking import required_toolkit, static_runtime, tvm_ffi_file
from harness import INSTALLATION, sh

HERE = Path(__file__).parent
FLAVOUR = choose(INSTALLATION).flavour
ARCHIVE = Path(static_runtime(INSTALLATION, FLAVOUR))
RUNTIME = ARCHIVE.resolve().with_name("libcute_dsl_runtime.so")
TOOLKIT = required_toolkit(FLAVOUR)
INCLUDES = ["-I.", f"-I{TOOLKIT.include}", f"-I{tvm_ffi_file('include')}"]
TVM_FFI = [tvm_ffi_file("lib/libtvm_ffi.so"), f"-Wl,-rpath,{tvm_ffi_file('lib')}"]
STATIC_CUDA = [ARCHIVE, f"-L{TOOLKIT.libraries}", "-lcudart_static", "-ldl", "-lrt", "-lpthread"]
NO_BACKTRACE = {"TVM_TRACEBACK_LIMIT": 0}  # TVM-FFI takes a second to make the first.
IS_X86 = os.uname().machine == "x86_64"


def stand_in(archive=ARCHIVE):
    """Sources that define all of CUDA that the archive names. What the stand-in does not play aborts."""
    names = set(re.findall(r"\bcuda[A-Z]\w+", sh("nm", "-u", archive).stdout))
    rest = "".join(f"__attribute__((weak)) int {name}(void) {{ __builtin_abort(); }}\n" for name in sorted(names))
    Path("unplayed.c").write_text(rest)
    return [HERE / "cuda_stand_in.c", "unplayed.c", "-lpthread"]


def link(source, *inputs, cc="gcc"):
    Path("main.c").write_text(source)
    sh(cc, "-O1", *INCLUDES, "main.c", *inputs, "-o", "main")


def link_with_stand_in(source, *inputs, archive=ARCHIVE, cc="gcc"):
    Path("stand_in.o").write_bytes(_compiled_stand_in(Path(archive).absolute(), cc))
    link(source, *inputs, archive, "stand_in.o", "-lpthread", cc=cc)


@functools.cache
def _compiled_stand_in(archive, cc):
    sh(cc, "-r", "-nostdlib", "-fPIC", *stand_in(archive)[:2], "-o", "stand_in.o")
    return Path("stand_in.o").read_bytes()


def assert_headers_compile(*headers, before=""):
    Path("uses.txt").write_text(before + "".join(f"#include <{header}>\n" for header in headers))
    for compiler, language, standard in (("gcc", "c", "c11"), ("gcc", "c", "gnu11"), ("g++", "c++", "c++17")):
        sh(compiler, f"-std={standard}", "-Wall", "-Werror", *INCLUDES, "-fsyntax-only", "-x", language, "uses.txt")


def shared_library(name, source="int nothing;", *flags):
    Path("library.c").write_text(source)
    sh("gcc", "-shared", "-fPIC", "library.c", *flags, "-o", name)
    return Path(name).resolve()


def tvm_ffi_caller(*names):
    """A program that calls these exports of `kernels.report`, with argv[1] threads, and prints what they raise."""
    calls = "".join(f"CALL({name});" for name in names)
    return f'#include "{HERE}/call_tvm_ffi.h"\nint main(int argc, char **argv) {{ {calls} }}\n'


def make_calls(calls, **variables):
    """Make these calls of out/libdemo.a. Gives for each what it printed, its status and the text of a failure."""
    body = "".join(f'status = {call}; printf("%d %s;", status, status ? demo_last_error() : "");' for call in calls)
    source = f'#include <stdio.h>\n#include "out/demo.h"\nint main(void) {{ int status; {body} }}'
    link_with_stand_in(source, "out/libdemo.a", "-Wall", "-Werror", "-lm")
    return [" ".join(each.split()) for each in sh("./main", **variables).stdout.split(";")[:-1]]
