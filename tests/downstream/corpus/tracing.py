"""One side of the gate: `python -m corpus.tracing FOLDER PATTERN [--reuse]` writes FOLDER/NAME.json for each program.

A record holds the program's traced `modules`, its `output`, and the `error` that ended it, if any. Nothing is
compiled. The DSL and each library are imported once, and each program runs in a fork.
"""

import gc
import importlib
import json
import os
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
from collections import defaultdict
from pathlib import Path
from unittest import mock

import cutlass
from cutlass.base_dsl.dsl import BaseDSL

from . import imaginary_gpu
from .programs import programs

CPU_SECONDS = 120


class Traced(BaseException):
    """Ends a script that would go on to check results that nothing computed."""


def in_a_fork(function, *args):
    sys.stdout.flush()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        function(*args)
        os._exit(0)
    finally:
        traceback.print_exc()
        os._exit(1)


def keep_modules(modules, stop_early):
    """Put each traced module where it would be compiled into `modules`, and return a function that does nothing."""

    def keep(self, module, *args, funcBody, **kwargs):
        modules.append(module.operation.get_asm(print_generic_op_form=True))
        # The DSL compiles helpers of its own, to convert a script's inputs.
        if stop_early and not funcBody.__code__.co_filename.startswith(cutlass.__path__[0]):
            raise Traced
        return mock.MagicMock()

    for dsl in _with_subclasses(BaseDSL):
        dsl.compile_and_cache = keep


def _with_subclasses(cls):
    return [cls, *(each for child in cls.__subclasses__() for each in _with_subclasses(child))]


def trace(program, path):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    modules, error = [], None
    keep_modules(modules, stop_early=program.library is None)
    warnings.simplefilter("default")
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
        try:
            program.run()
        except Traced:
            pass
        except (Exception, SystemExit):
            error = traceback.format_exc()
        sys.stdout.flush()
        output.seek(0)
        write(path, modules, output.read(), error)


def write(path, modules, output, error):
    path.write_text(json.dumps({"modules": modules, "output": output, "error": error, "seconds": time.process_time()}))


def trace_together(library, arch, paths):
    imaginary_gpu.install(arch)
    if library:
        importlib.import_module(library)
        imaginary_gpu.tell_libraries(library)
    gc.freeze()
    for program, path in paths.items():
        if status := in_a_fork(trace, program, path):
            write(path, [], "", f"the process ended with status {status}")


def main(folder, pattern, reuse=False):
    groups = defaultdict(dict)
    for name, program in programs().items():
        path = Path(folder, f"{name}.json")
        if re.search(pattern, name) and not (reuse and path.exists()):
            path.unlink(missing_ok=True)
            groups[program.library, program.arch][program] = path
    return any([in_a_fork(trace_together, *group, paths) for group, paths in groups.items()])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
