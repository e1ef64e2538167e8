"""`cutlass-dsl-fixed config`: compile and link flags, like the DSL's `aot_config` but without importing `cutlass`."""

import argparse
import os
import shlex
import sys

from .. import __version__
from ..wheels.installation import InstallationError
from ..wheels.library_flags import is_native, library_flags
from ..wheels.linking import Runtime, oldest_cuda, required_toolkit, static_link_flags, static_runtime, tvm_ffi_file

_QUESTIONS = {
    "version": "this package's version, the DSL's release, and whether its CUDA 12 or 13 build is used",
    "cflags": "the -I flags that an exported header needs",
    "libdir": "the directory of the DSL's shared runtime library",
    "ldflags": "the -L flag for the shared runtime library",
    "libs": "the -l flags for the shared runtime library",
    "static": "a whole link line for the static runtime library, in place of --ldflags and --libs",
    "cmake_dir": "the directory of the CMake package, for -DCutlassDslFixed_DIR",
}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cutlass-dsl-fixed config",
        description="Print compiler and linker flags for exported kernels. Each option asks for one line of output.",
    )
    for question, meaning in _QUESTIONS.items():
        parser.add_argument(f"--{question.replace('_', '-')}", action="store_true", help=meaning)
    parser.add_argument("--with-tvm-ffi", action="store_true", help="add TVM-FFI to --cflags, --libs and --static")
    parser.add_argument(
        "--target",
        default="",
        metavar="TRIPLE",
        help="link for another CPU, such as aarch64-linux-gnu, against a stub library",
    )
    return parser


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_args(arguments)
    if not any(getattr(options, question) for question in _QUESTIONS):
        parser.print_help()
        sys.exit(1)
    return options


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    asked = [question for question in _QUESTIONS if getattr(options, question)]
    if options.static:
        asked = [question for question in asked if question not in ("ldflags", "libs")]
    try:
        runtime = Runtime()
        for warning in runtime.warnings():
            print(f"warning: {warning}", file=sys.stderr)
        print(*[_answer(question, runtime, options) for question in asked], sep="\n")
    except InstallationError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def _answer(question: str, runtime: Runtime, options: argparse.Namespace) -> str:
    flavour = runtime.choice.flavour
    if question == "version":
        return f"{__version__} (CuTe DSL {runtime.installation.release}, cu{flavour})"
    if question == "cmake_dir":
        return os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "cmake")
    if question == "libdir":
        return runtime.folder(options.target)
    if question == "ldflags":
        return shlex.quote(f"-L{runtime.folder(options.target)}")
    tvm_ffi = tvm_ffi_file("lib/libtvm_ffi.so") if options.with_tvm_ffi else None
    if question == "libs":
        return shlex.join(library_flags(runtime.resolution.required_runtime(), tvm_ffi, options.target))

    archive, toolkit = static_runtime(runtime.installation, flavour), required_toolkit(flavour)
    if toolkit.major != flavour:
        print(f"warning: {toolkit.libraries} is CUDA {toolkit.major}, not {flavour}. Set CUDA_HOME.", file=sys.stderr)
    elif not toolkit.can_run_kernels:
        print(
            f"warning: {toolkit.libraries} is older than CUDA {oldest_cuda(flavour)}. Set CUDA_HOME.", file=sys.stderr
        )
    if question == "cflags":
        folders = [os.path.join(os.path.dirname(os.path.dirname(archive)), "include"), toolkit.include]
        return shlex.join(f"-I{folder}" for folder in folders + ([tvm_ffi_file("include")] if tvm_ffi else []))
    if not is_native(options.target):
        raise InstallationError(f"the static runtime for {options.target} is only in NVIDIA's wheel for that host.")
    tvm_flags = [f"-L{os.path.dirname(tvm_ffi)}", "-ltvm_ffi"] if tvm_ffi else []
    return shlex.join(static_link_flags(runtime.installation, flavour, toolkit, *tvm_flags))
