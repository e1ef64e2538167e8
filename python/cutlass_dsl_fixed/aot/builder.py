"""A build as its caller sees it. The spec and the compiler run in another process, and leave this one as it was."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..util.typed_text import unquoted
from .errors import BuildError
from .parts import Parts, parse_shard
from .request import RUNTIMES, Request
from .running.children import Child, forked, run_each, spawned
from .running.fork_safety import end_idle_threads
from .running.log import Log, Progress
from .running.spec import Export
from .running.stopping import raise_if_stopped, stops_deferred, stops_remembered
from .writing.depfile import READERS, write_depfile
from .writing.output import Output
from .writing.scratch import locked, scratch_folder

PathText = str | os.PathLike[str]
_HOSTS = {"x86_64": "x86_64", "x86-64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def build(
    spec: PathText | Export | Iterable[Export],
    *,
    archs: str | Iterable[str],
    name: str | None = None,
    out: PathText = "out",
    jobs: int | None = None,
    tvm_ffi: bool = False,
    host: str | None = None,
    runtime_wheel: PathText | None = None,
    runtime: str = "static",
    cc: str | None = None,
    shard: str | None = None,
    cache: bool = True,
    depfile: PathText | None = None,
    depfile_for: str | None = None,
    progress: Progress = lambda done, total, line: None,
    _is_new_process: bool = False,
) -> Path:
    """Build kernels into one C library for several GPUs, and return the directory that was written.

    The keywords are the options of `cutlass-dsl-fixed build`, with `archs` for `--arch`. A failure raises `BuildError`.

    spec: the path of a Python file with `@aot.export` functions, or one such function, or a list of them.
    name: the library's name. It is required unless `spec` is a path.
    progress: called with the number of finished jobs, their total and a line of text.
    """
    source = _absolute(spec) if isinstance(spec, str | os.PathLike) else _as_list(spec)
    library = source.stem if name is None and isinstance(source, Path) else name or ""
    if not re.fullmatch(r"[A-Za-z]\w*", library, re.ASCII):
        raise BuildError(f"the library's name {library!r} is not a C name. Give one such as 'demo' with --name.")
    if jobs is not None and jobs < 1:
        raise BuildError(f"jobs={jobs}: at least one worker is needed.")
    if (runtime := unquoted(runtime).lower()) not in RUNTIMES:
        raise BuildError(f"the runtime is static, shared or preloaded, not {runtime!r}.")
    if (reader := unquoted(depfile_for or "").lower() or None) not in (*READERS, None):
        raise BuildError(f"a depfile is for make, ninja or cmake, not {depfile_for!r}.")
    cross = _cross_host(host)
    if cross and tvm_ffi:
        raise BuildError("the DSL cannot cross-build TVM-FFI objects. Build on that host, or leave out --tvm-ffi.")
    folder = Path(out).expanduser()
    depfile = _absolute(depfile) if depfile else None

    with _as_build_errors(), stops_remembered(), scratch_folder() as scratch:
        request = Request(
            spec=source,
            library=library,
            archs=archs if isinstance(archs, str) else " ".join(map(str, archs)),
            out=folder.absolute(),
            workers=jobs or len(os.sched_getaffinity(0)),
            tvm_ffi=tvm_ffi,
            cross_host=cross,
            runtime_wheel=_absolute(runtime_wheel) if runtime_wheel else None,
            runtime=runtime,
            cc=cc,
            shard=parse_shard(shard) if shard else None,
            cache=cache,
            scratch=scratch,
            working_folder=os.getcwd(),
            environment=dict(os.environ),
            search_path=[os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)],
            argv=list(sys.argv),
        )
        output, parts = Output(request.out, library), Parts(request.out, library)
        built = _run(request, Log(progress), must_spawn=isinstance(source, Path) and not _is_new_process)
        if shard:
            return folder / parts.base.name
        raise_if_stopped()
        request.out.mkdir(parents=True, exist_ok=True)
        with locked(request.out), stops_deferred():
            output.check(scratch, built.files)
            if depfile:  # Before the library, so that a kill cannot leave a new library with an old list of sources.
                write_depfile(depfile, folder / f"lib{library}.a", built.sources, reader)
            output.replace(scratch, built.files, built.manifest)
            parts.clear()
    return folder


def _cross_host(host: str | None) -> str | None:
    """The CPU to cross-build for, or None if `host` is this machine's."""
    native = os.uname().machine
    named = re.search("|".join(_HOSTS), (host or native).lower())
    machine = _HOSTS[named[0]] if named else host
    if machine in (native, None):
        return None
    if machine != "aarch64":
        raise BuildError(f"cannot build for the host {host!r}. Use {' or '.join(dict.fromkeys([native, 'aarch64']))}.")
    return machine


def _absolute(path: PathText) -> Path:
    return Path(path).expanduser().absolute()


def _as_list(exports: Any) -> list[Export]:
    return list(exports) if isinstance(exports, Iterable) else [exports]


def _run(request: Request, log: Log, *, must_spawn: bool) -> Any:
    """A spec file gets a new Python, since in a fork it would see the caller's modules as they were when imported.

    Exports that are given as objects cannot be pickled, so they get a fork.
    """

    def start(request: Request) -> Child:
        if must_spawn:
            return spawned(_compile_and_link, request, environment=request.environment, path=request.search_path)
        end_idle_threads()
        return forked(_compile_and_link, request)

    ((_, result),) = run_each(start, [request], 1, log.on_message)
    if isinstance(result, BuildError):
        raise result
    return result


def _compile_and_link(request: Request) -> Any:
    from .session import compile_and_link  # Only the child needs the compiler's side.

    with _as_build_errors():
        return compile_and_link(request)


@contextlib.contextmanager
def _as_build_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise BuildError(str(error)) from error
