"""A process that works for a build: it imports the DSL, runs the spec, and compiles one job in each fork.

A fork needs no import, gives its memory back, cannot affect the next job, and takes only its own down in a crash.
"""

import contextlib
import gc
import importlib
import os
import sys
import tempfile
import tokenize
from pathlib import Path
from typing import NamedTuple

from _cutlass_dsl_fixed_startup import is_switched_off

from .. import install
from ..cache import settings as cache_settings
from ..cache.key import compiler_digest
from ..cache.passes import results_also_in
from ..install.installation import pip
from ..util.settings import setting, unquoted
from .archs import Arch
from .errors import BuildError, summary
from .image import Image, Job, compile_image
from .log import send_warnings_to_the_parent
from .parts import Parts
from .request import Request
from .sources import Seen, Sources
from .spec import kernels_of, run_spec

_PATH_SETTINGS = ("CUTE_DSL_CACHE_DIR", "CUTLASS_DSL_FIXED_CACHE_LOG")
_PATH_LIST_SETTINGS = ("CUTLASS_DSL_FIXED_GPU", "CUTLASS_DSL_FIXED_CACHE_LAYERS")


class Outcome(NamedTuple):
    result: Image | BuildError | None
    is_from_a_part: bool = False
    seen: Seen = Seen()


def prepare(request: Request) -> dict[str, str]:
    """Import once what every job needs. Returns the archs that the compiler accepts."""
    os.chdir(request.working_folder)
    sys.argv[:], sys.path[:] = request.argv, request.search_path
    send_warnings_to_the_parent()
    _anchor_the_settings()
    if is_switched_off():
        raise BuildError("the build needs the fixes, and CUTLASS_DSL_FIXED turns them off. Unset it.")
    install()
    try:
        for module in ("cutlass.cute", *["cutlass.cutlass_dsl.tvm_ffi_provider"] * request.tvm_ffi):
            importlib.import_module(module)
    except ImportError as error:
        remedy = f"{pip()} install apache-tvm-ffi" if error.name == "tvm_ffi" else "cutlass-dsl-fixed doctor"
        raise BuildError(f"{error}. Run: {remedy}") from error
    archs = (sys.modules.get("cutlass.base_dsl.enums") or importlib.import_module("cutlass.base_dsl.arch")).Arch
    return {name: archs.from_string(name).to_string() for name in archs.__members__}


def warm_up() -> None:
    """What a first compile sets up is a fifth of a small job's time, which each fork would spend again."""
    direct = [".direct.lookup"] * (setting(cache_settings.SWITCH).lower() == cache_settings.DIRECT)
    for module in ("cutlass._mlir.dialects.core", ".log", ".pass_results", *direct):
        with contextlib.suppress(ImportError):  # A newer DSL may have none of that name.
            importlib.import_module(module, cache_settings.__package__)
    compiler_digest()
    list(tokenize.generate_tokens(iter(["pass"]).__next__))  # It compiles its patterns when first used.
    importlib.import_module("cutlass.base_dsl.compiler")._parse_compile_options_from_str("--opt-level 3")


def _anchor_the_settings() -> None:
    """The spec may change the working folder."""
    for variable in filter(setting, (*_PATH_SETTINGS, *_PATH_LIST_SETTINGS)):
        given = setting(variable).split(":") if variable in _PATH_LIST_SETTINGS else [setting(variable)]
        paths = [os.path.abspath(os.path.expanduser(path)) for path in map(unquoted, given) if path]
        if variable in _PATH_SETTINGS or ":" not in os.getcwd():
            os.environ[variable] = ":".join(paths)


def jobs_of(request: Request, targets: list[Arch], sources: Sources) -> list[Job]:
    if isinstance(request.spec, Path):
        sources.note(str(request.spec))
    kernels = kernels_of(run_spec(request.spec) if isinstance(request.spec, Path) else request.spec)
    return [
        Job(request.library, each, arch, request.tvm_ffi, request.cross_host) for each in kernels for arch in targets
    ]


def printed_by(symbol: str, request: Request) -> Path:
    return request.scratch / f"{symbol}.stderr"


def _keep_what_is_printed(symbol: str, request: Request) -> None:
    with open(printed_by(symbol, request), "ab") as file:
        os.dup2(file.fileno(), 2)
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115


def compile_job(request: Request, job: Job, sources: Sources) -> Outcome:
    """This process ends with it."""
    gc.freeze()  # Or a collection would touch, and so copy, every page of the parent's objects.
    _keep_what_is_printed(job.symbol, request)
    tempfile.tempdir = str(request.scratch)  # So that a killed worker leaves nothing behind.
    os.environ[cache_settings.SWITCH] = (setting(cache_settings.SWITCH) or "1") if request.cache else "0"
    parts = Parts(request.out, request.library, is_writable=bool(request.shard))
    try:
        with results_also_in(parts) if request.shard or parts.folder.exists() else contextlib.nullcontext():
            return Outcome(compile_image(job, request.scratch), parts.has_served, sources.take())
    except (Exception, SystemExit) as error:
        return Outcome(BuildError(summary(error)), seen=sources.take())


def compile_job_from_the_start(request: Request, arch: Arch, symbol: str) -> Outcome:
    """In a new Python, for a spec that cannot be forked."""
    _keep_what_is_printed(symbol, request)
    prepare(request)
    sources = Sources()
    for job in jobs_of(request, [arch], sources):
        if job.symbol == symbol:
            return compile_job(request, job, sources)
    raise BuildError("the spec did not export it when run again")
