"""A process that works for a build: it imports the DSL, runs the spec, and compiles one job in each fork.

A fork needs no import, gives its memory back, cannot affect the next job, and takes only its own down in a crash.
"""

import contextlib
import gc
import importlib
import os
import re
import sys
import tempfile
import tokenize
from pathlib import Path
from typing import NamedTuple

from _cutlass_dsl_fixed_startup import is_switched_off

from ... import install, settings
from ...cache.compiled.key import compiler_digest
from ...gpus import target_gpu
from ...util.typed_text import paths_in
from ...wheels import installer
from ..archs import Arch
from ..errors import BuildError, summary
from ..parts import Parts
from ..request import Request
from .image import Image, Job, compile_image
from .log import send_warnings_to_the_parent
from .sources import FileAccesses, Sources
from .spec import kernels_of, run_spec


class JobOutcome(NamedTuple):
    result: Image | BuildError | None
    is_from_a_part: bool = False
    seen: FileAccesses = FileAccesses()


def prepare(request: Request) -> dict[str, str]:
    """Import once what every job needs. Returns the archs that the compiler accepts."""
    os.chdir(request.working_folder)
    sys.argv[:], sys.path[:] = request.argv, request.search_path
    send_warnings_to_the_parent()
    _make_path_settings_absolute()
    if is_switched_off():
        raise BuildError("the build needs the fixes, and CUTLASS_DSL_FIXED disables them. Unset it.")
    install()
    target_gpu.keep_to_the_arch()
    try:
        importlib.import_module("cutlass.cute")
        if request.tvm_ffi:
            importlib.import_module("cutlass.cutlass_dsl.tvm_ffi_provider")
    except ImportError as error:
        remedy = installer.add("apache-tvm-ffi") if error.name == "tvm_ffi" else "cutlass-dsl-fixed doctor"
        raise BuildError(f"{error}. Run: {remedy}") from error
    archs = (sys.modules.get("cutlass.base_dsl.enums") or importlib.import_module("cutlass.base_dsl.arch")).Arch
    return {name: archs.from_string(name).to_string() for name in archs.__members__}


def warm_up() -> None:
    """Do a first compile's set-up before forking. It is a fifth of a small job's time."""
    direct = [".direct.lookup"] if settings.CACHE.text().lower() == settings.DIRECT else []
    for module in ("cutlass._mlir.dialects.core", ".compiled.compiler_view", *direct):
        with contextlib.suppress(ImportError):  # A newer DSL may have none of that name.
            importlib.import_module(module, "cutlass_dsl_fixed.cache")
    compiler_digest()
    list(tokenize.generate_tokens(iter(["pass"]).__next__))  # It compiles its patterns when first used.
    importlib.import_module("cutlass.base_dsl.compiler")._parse_compile_options_from_str("--opt-level 3")


def _make_path_settings_absolute() -> None:
    """The spec may change the working folder. What does not depend on that is left for its reader, as in a script."""
    for variable in (settings.CACHE_DIR, settings.CACHE_LOG):
        if (path := variable.text()) and not path.startswith(("~", "$")):
            os.environ[variable.name] = os.path.join(os.getcwd(), path)
    for each in (settings.GPU, settings.CACHE_LAYERS):
        if paths := each.text():
            os.environ[each.name] = re.sub(r"[^:\n]+", lambda entry: _absolute_entry(entry[0]), paths)


def _absolute_entry(entry: str) -> str:
    for path in filter(os.path.lexists, paths_in(entry)):
        if ":" not in (absolute := os.path.join(os.getcwd(), path)):  # A list cannot hold such a path.
            return absolute
    return entry


def jobs_of(request: Request, targets: list[Arch], sources: Sources) -> list[Job]:
    if isinstance(request.spec, Path):
        sources.note(str(request.spec))
    kernels = kernels_of(run_spec(request.spec) if isinstance(request.spec, Path) else request.spec)
    return [
        Job(request.library, each, arch, request.tvm_ffi, request.cross_host, each.export.variables(str(arch)))
        for each in kernels
        for arch in targets
    ]


def stderr_file(symbol: str, request: Request) -> Path:
    return request.scratch / f"{symbol}.stderr"


def _redirect_stderr(symbol: str, request: Request) -> None:
    with open(stderr_file(symbol, request), "ab") as file:
        os.dup2(file.fileno(), 2)
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115


def compile_job(request: Request, job: Job, sources: Sources) -> JobOutcome:
    """Changes the process for good, so it must be the last thing that a worker does."""
    gc.freeze()  # Or a collection would touch, and so copy, every page of the parent's objects.
    _redirect_stderr(job.symbol, request)
    tempfile.tempdir = str(request.scratch)  # So that a killed worker leaves nothing behind.
    os.environ.update(job.environment)
    if not request.cache:
        os.environ[settings.CACHE.name] = "0"
    parts = Parts(request.out, request.library, is_writable=bool(request.shard))
    try:
        image = compile_image(job, request.scratch, parts.in_use())
        if image and request.shard:
            parts.require_one()
        return JobOutcome(image, parts.has_served, sources.take())
    except (Exception, SystemExit) as error:
        return JobOutcome(BuildError(summary(error, job.kernel.export.place)), seen=sources.take())


def compile_job_in_a_new_python(request: Request, arch: Arch, symbol: str) -> JobOutcome:
    """In a new Python, for a spec that cannot be forked."""
    _redirect_stderr(symbol, request)
    prepare(request)
    sources = Sources()
    for job in jobs_of(request, [arch], sources):
        if job.symbol == symbol:
            return compile_job(request, job, sources)
    raise BuildError("the spec did not export it when run again")
