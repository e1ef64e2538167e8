"""A build in its own process, from the spec to the finished files in the scratch folder."""

import contextlib
import os

from .. import __version__
from ..wheels.installation import Installation, flavour_of, loaded_compiler
from .archs import parse_archs
from .errors import BuildError
from .generating.c_source import CSource, refuse_reserved_names
from .generating.functions import functions_of
from .request import BuildResult, Request
from .running.children import send_to_parent
from .running.fork_safety import has_threads_besides, thread_ids
from .running.image import Image, Job
from .running.scheduling import compile_all
from .running.sources import FileAccesses, Sources, unchanged_sources
from .running.workers import JobOutcome, jobs_of, prepare, stderr_file, warm_up
from .writing.manifest import described
from .writing.notice import notice
from .writing.output import notice_name, sha256
from .writing.package_files import package_files
from .writing.runtime_releases import oldest_runtime
from .writing.toolchain import Toolchain

Images = dict[Job, Image | None]


def compile_and_link(request: Request) -> BuildResult | None:
    """A shard only compiles, and returns None."""
    targets = parse_archs(request.archs, prepare(request))
    installation, flavour = Installation.imported(), flavour_of(loaded_compiler())
    toolchain = None if request.shard else Toolchain(request, installation, flavour)
    warm_up()
    threads, sources = thread_ids(), Sources()
    work = jobs_of(request, targets, sources)
    if not request.tvm_ffi:  # Its functions have the prefix __tvm_ffi_, so they cannot clash.
        refuse_reserved_names(request.library, {job.function for job in work})
    if request.shard:
        work = work[request.shard[0] :: request.shard[1]]
    images, seen = _compile(request, work, sources, can_fork=not has_threads_besides(threads))
    if toolchain is None:
        return None

    functions = functions_of(work, images)
    for function in (function for function, built in functions.items() if not built):
        send_to_parent(
            "progress", (len(work), len(work), f"{function}: left out, since its export gave None for every arch")
        )
    library, folder = request.library, request.scratch
    source = CSource(library, functions, request.tvm_ffi)
    texts = {f"{library}.h": source.header(), **package_files(request, installation.release, flavour)}
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    built = [job for each in functions.values() for job, _ in each]
    files = [*texts, *toolchain.link(source, [f"{job.symbol}.o" for job in built])]
    (folder / notice_name(library)).write_text(notice(request, files, installation.release, flavour), "utf-8")
    manifest = {
        "name": library,
        "cutlass_dsl_fixed": __version__,
        "release": installation.release,
        "cuda": flavour,
        "host": request.cross_host or os.uname().machine,
        "abi": "tvm-ffi" if request.tvm_ffi else "c",
        "runtime": request.runtime,
        "archs": [str(arch) for arch in sorted({job.arch for job in built})],
        "kernels": {
            function: {str(job.arch): sha256(folder / f"{job.symbol}.o") for job, _ in reversed(each)}
            for function, each in functions.items()
        },
        "functions": {function: described(each) for function, each in functions.items() if each},
    }
    if request.shared_runtime:
        manifest["oldest_runtime"] = oldest_runtime(toolchain.undefined_symbols(), installation.release)
    # Check the sources last. One saved during the link is older than the library, so Make would not rebuild.
    return BuildResult([*files, notice_name(library)], manifest, unchanged_sources(seen))


def _compile(
    request: Request, work: list[Job], sources: Sources, *, can_fork: bool
) -> tuple[Images, list[FileAccesses]]:
    """Returns the images, and the files that they came from."""
    images: Images = {}
    failures: dict[Job, BuildError] = {}
    seen: list[FileAccesses] = []

    def on_outcome(job: Job, outcome: JobOutcome) -> None:
        seen.append(outcome.seen)
        with contextlib.suppress(FileNotFoundError):
            if printed := stderr_file(job.symbol, request).read_text(errors="replace"):
                send_to_parent("printed", printed)
        if isinstance(outcome.result, BuildError):
            failures[job], status = outcome.result, "failed"
        else:
            images[job] = outcome.result
            status = "from a shard" if outcome.is_from_a_part else "compiled" if outcome.result else "left out"
        send_to_parent("progress", (len(images) + len(failures), len(work), f"{job}: {status}"))

    seen.extend(compile_all(request, work, sources, on_outcome, can_fork=can_fork))
    if failures:
        unchanged_sources(seen)  # If a file changed meanwhile, report that: it is the likely cause.
        lines = [f"  {job}: {failures[job]}" for job in work if job in failures]
        raise BuildError("\n".join([f"{len(failures)} of {len(work)} kernel builds failed:", *lines]))
    return images, seen
