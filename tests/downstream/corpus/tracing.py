"""One side of the gate: `python -m corpus.tracing FOLDER PATTERN [--reuse]` writes FOLDER/NAME.json for each program.

A record holds the program's traced `modules`, its own `launches`, its `output`, the `error` that ended it, if any, and
the CPU `seconds` of its traces. Each compiled function is then called with its example arguments. `refusals` has the
errors of that, and `calls` counts all that reached a launch.

The DSL and each library are imported once, and each program runs in a fork.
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
from contextlib import suppress
from pathlib import Path

from . import imaginary_gpu
from .programs import programs
from .uninstalled import import_what_they_share
from .unlaunched import StandInCompiler, Traced

CPU_SECONDS = 120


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


def trace(program, path):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    compiler, error, seconds = StandInCompiler(is_for_a_script=program.library is None), None, 0.0
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(output.fileno(), stream.fileno())
        warnings.simplefilter("default")
        try:
            if program.load:
                imaginary_gpu.install(program.arch)
                program.load()
            compiler.install()
            start = time.process_time()
            with suppress(Traced):
                program.run()
            seconds = time.process_time() - start - compiler.seconds
        except (Exception, SystemExit):
            error = traceback.format_exc()
        record = {"modules": compiler.modules, "launches": [*compiler.launches], "seconds": seconds}
        record |= {"refusals": compiler.call_each_with_its_examples(), "calls": len(compiler.launches)}
        sys.stdout.flush()
        output.seek(0)
        path.write_text(json.dumps(record | {"output": output.read(), "error": error}))


def import_a_library(library, arch):
    imaginary_gpu.install(arch)
    if library:
        importlib.import_module(library)
        imaginary_gpu.tell_libraries(library)


def trace_together(paths, import_them, *args):
    import_them(*args)
    gc.freeze()
    for program, path in paths.items():
        if status := in_a_fork(trace, program, path):
            path.write_text(json.dumps({"modules": [], "error": f"the process ended with status {status}"}))


def main(folder, pattern, reuse=False):
    groups = defaultdict(dict)
    for name, program in programs().items():
        path = Path(folder, f"{name}.json")
        if re.search(pattern, name) and not (reuse and path.exists()):
            path.unlink(missing_ok=True)
            imports = (import_what_they_share,) if program.load else (import_a_library, program.library, program.arch)
            groups[imports][program] = path
    return any([in_a_fork(trace_together, paths, *imports) for imports, paths in groups.items()])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
