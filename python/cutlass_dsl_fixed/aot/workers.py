"""Run each task in a fork of this process.

A fork needs no import, gives its memory back, cannot affect the next task, and takes only its own down in a crash.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from .errors import BuildError

Task = TypeVar("Task")
_PR_SET_PDEATHSIG = 1


def run_forked(
    work: Callable[[Task], Any], tasks: Iterable[Task], workers: int
) -> Generator[tuple[Task, Any], None, None]:
    """Yield each task with its result as it ends, or with a BuildError if it crashed. Closing kills the rest."""
    context = multiprocessing.get_context("fork")
    waiting = list(tasks)[::-1]
    running: dict[Any, tuple[Task, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                task = waiting.pop()
                results, sender = context.Pipe(duplex=False)
                process = context.Process(target=_serve, args=(work, task, sender, os.getpid()))
                running[results] = task, process
                with sender:
                    process.start()
            for ready in wait(list(running)):
                task, process = running[ready]
                result = _collect(ready, process)
                del running[ready]
                yield task, result
    finally:
        for _, process in running.values():
            if process.pid:
                process.kill()
                process.join()


def _collect(results: Any, process: Any) -> Any:
    with results:
        try:
            return results.recv()
        except (EOFError, OSError):
            process.join()
            status = process.exitcode
            how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
            hint = " If memory ran out, use fewer workers (-j)." * (status == -signal.SIGKILL)
            return BuildError(f"the worker crashed: it {how}.{hint}")
        finally:
            process.join(1)
            process.kill()  # Threads that a spec left running would keep it alive.
            process.join()


def _serve(work: Callable[[Task], Any], task: Task, sender: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() == parent:
        gc.freeze()  # Or a collection would touch, and so copy, every page of the parent's objects.
        sender.send(work(task))
