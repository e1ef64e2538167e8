"""`python -m corpus.direct_hits [PATTERN]`: how much of the corpus skips its trace in a second process.

The programs of one library and arch share a process, as in a server. The first run traces them all, under `verify`. The
second has another hash seed and the opposite order. To spare the minutes that the passes would take, the traced program
is stored in place of their result.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def outcomes(pattern, scratch):
    """Returns the second run's compiles as (program, outcome, reasons), and what is wrong."""
    first = _run(pattern, scratch, "verify", PYTHONHASHSEED="1")
    second = _run(pattern, scratch, "direct", PYTHONHASHSEED="2")
    faults = [f"{name}: {each['error']}" for run in (first, second) for name, each in run.items() if each["error"]]
    made = [{name: {key for key, _, _ in each["compiles"]} for name, each in run.items()} for run in (first, second)]
    # A library compiles a kernel that two programs share only for the one that comes first.
    for these, those in (made, made[::-1]):
        anywhere = set().union(*those.values())
        for name, keys in these.items():
            if not keys <= anywhere or (len(keys) == len(those[name]) and keys != those[name]):
                faults.append(f"{name} gives another program")
    return [(name, *compile[1:]) for name, each in second.items() for compile in each["compiles"]], faults


def _run(pattern, scratch, level, **variables):
    (folder := scratch / level).mkdir()
    environment = os.environ | {
        "CUTLASS_DSL_FIXED_CACHE": level,
        "CUTE_DSL_CACHE_DIR": str(scratch / "cache"),
        "CUTE_DSL_ARCH": "sm_100a",
        "CUTE_EXPERIMENTAL_DSL_ARCH": "sm_100a",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "OMP_NUM_THREADS": "1",  # A fork cannot use its parent's threads.
        "XDG_CACHE_HOME": str(folder),
        "FLASHINFER_WORKSPACE_BASE": str(folder),
        "UPSTREAM_CHECKOUT": "",
    }
    command = [sys.executable, "-m", "corpus.direct_hits", "--side", folder, pattern]
    done = subprocess.run(command, cwd=folder, env=environment | variables, capture_output=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"the {level} run failed:\n{done.stderr}")
    return {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}


def _stop_before_the_passes(compiles):
    """Through our own cache, since the direct level would take a patch to the DSL for an input."""
    from unittest import mock

    from cutlass.base_dsl.compiler import CompileCallable

    from cutlass_dsl_fixed.cache.compiled import compiler_view
    from cutlass_dsl_fixed.cache.compiled.key import TracedKey
    from cutlass_dsl_fixed.ir import host_ir
    from cutlass_dsl_fixed.upstream import compilation

    from .unlaunched import Traced

    def store_the_traced_program(query, passes):
        module = passes.module
        if query.key is None:
            text = module.operation.get_asm(print_generic_op_form=True)
            query.key = TracedKey(hashlib.sha256(text.encode()).hexdigest(), {})
            query.entries.put(query.key.digest, host_ir.bytecode(module))
        if lookup := compilation.current().lookup:
            lookup.finish(lambda: None)
        compiles.append((query.key.digest, query.outcome.value, [*query.entries.failures, *query.reasons]))
        raise Traced

    def compile_to_nothing(*args, compile=CompileCallable._compile, **kwargs):
        try:
            compile(*args, **kwargs)
        except Traced:
            return mock.MagicMock()

    compiler_view.bring_in_the_cache, CompileCallable._compile = store_the_traced_program, compile_to_nothing


def _run_together(library, arch, programs, folder):
    import importlib
    import traceback

    from . import imaginary_gpu
    from .unlaunched import Traced

    imaginary_gpu.install(arch)
    importlib.import_module(library)
    imaginary_gpu.tell_libraries(library)
    _stop_before_the_passes(compiles := [])
    for program in programs:
        error = None
        try:
            program.run()
        except Traced:
            pass
        except Exception:
            error = traceback.format_exc()
        Path(folder, f"{program.name}.json").write_text(json.dumps({"compiles": compiles, "error": error}))
        compiles.clear()


def _one_side(folder, pattern):
    import re
    from collections import defaultdict

    from .programs import programs
    from .tracing import in_a_fork

    groups, order = defaultdict(list), -1 if os.environ["CUTLASS_DSL_FIXED_CACHE"] == "direct" else 1
    for name, program in [*programs().items()][::order]:
        if re.search(pattern, name) and not program.load:  # Stubs are made for one program, so it shares no process.
            groups[program.library, program.arch].append(program)
    return any([in_a_fork(_run_together, *group, each, folder) for group, each in groups.items()])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--side"]:
        sys.exit(_one_side(*sys.argv[2:]))
    with tempfile.TemporaryDirectory() as temporary:
        found, wrong = outcomes("".join(sys.argv[1:2]), Path(temporary))
    traced = [f"{name}: {'; '.join(reasons)}" for name, outcome, reasons in found if outcome != "direct"]
    print(*wrong, *traced, f"{len(found) - len(traced)} of {len(found)} compiles hit directly", sep="\n")
    sys.exit(bool(wrong or not found))
