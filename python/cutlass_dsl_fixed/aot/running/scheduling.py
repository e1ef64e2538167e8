"""Which process compiles which job.

Usually it is a fork of the one that ran the spec. But a library may read its variables as it is imported, so the jobs
that share an `environment` get a new Python that has it from the start, runs the spec again, and forks in its turn.
"""

import collections
import contextlib
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..archs import Arch
from ..errors import BuildError
from ..request import Request
from .children import Child, forked, run_each, send_to_parent, spawned
from .fork_safety import has_threads_besides, thread_ids
from .image import Job
from .sources import FileAccesses, Sources
from .workers import JobOutcome, compile_job, compile_job_in_a_new_python, jobs_of, prepare, warm_up

OnOutcome = Callable[[Job, JobOutcome], None]


def compile_all(
    request: Request, work: list[Job], sources: Sources, on_outcome: OnOutcome, *, can_fork: bool
) -> list[FileAccesses]:
    """Returns what the spec's runs read. What a job read is in its outcome."""
    seen = [sources.take()]  # Taken before forking, or each worker would report the same files again.
    batches = collections.defaultdict(list)
    for job in work:  # Exports that were given as objects have no spec to run again.
        batches[job.environment if isinstance(request.spec, Path) else ()].append(job)
    _compile_each(request, batches.pop((), []), sources, on_outcome, can_fork=can_fork)
    return seen + _compile_batches(request, list(batches.values()), on_outcome)


def _compile_each(
    request: Request, work: list[Job], sources: Sources, on_outcome: OnOutcome, *, can_fork: bool
) -> None:
    def start(job: Job) -> Child:
        if can_fork:
            return forked(compile_job, request, job, sources)
        arguments = request, job.arch, job.symbol
        return spawned(
            compile_job_in_a_new_python, *arguments, environment=request.environment, path=request.search_path
        )

    with contextlib.closing(run_each(start, work, request.workers, send_to_parent)) as finished:
        for job, sent in finished:
            on_outcome(job, sent if isinstance(sent, JobOutcome) else JobOutcome(sent))


def _compile_batches(request: Request, batches: list[list[Job]], on_outcome: OnOutcome) -> list[FileAccesses]:
    at_once = min(len(batches), request.workers)
    waiting = {job.symbol: job for batch in batches for job in batch}

    def start(batch: list[Job]) -> Child:
        environment = request.environment | dict(batch[0].environment)
        own = dataclasses.replace(request, environment=environment, workers=request.workers // at_once)
        arguments = own, sorted({job.arch for job in batch}), {job.symbol for job in batch}
        return spawned(_compile_a_batch, *arguments, environment=environment, path=request.search_path)

    def on_message(kind: str, content: Any) -> None:
        if kind == "outcome":
            on_outcome(waiting.pop(content[0]), content[1])
        else:
            send_to_parent(kind, content)

    seen = []
    with contextlib.closing(run_each(start, batches, at_once, on_message)) as finished:
        for batch, sent in finished:
            if not isinstance(sent, BuildError):
                seen.append(sent)
                sent = BuildError("the spec did not export it when run again")
            for job in batch:
                if waiting.pop(job.symbol, None):
                    on_outcome(job, JobOutcome(sent))
    return seen


def _compile_a_batch(request: Request, targets: list[Arch], symbols: set[str]) -> FileAccesses:
    def on_outcome(job: Job, outcome: JobOutcome) -> None:
        send_to_parent("outcome", (job.symbol, outcome))

    prepare(request)
    warm_up()
    threads, sources = thread_ids(), Sources()
    work = [job for job in jobs_of(request, targets, sources) if job.symbol in symbols]
    seen = sources.take()
    _compile_each(request, work, sources, on_outcome, can_fork=not has_threads_besides(threads))
    return seen
