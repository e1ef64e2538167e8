"""Run functions in child processes, which report back and end with their parent.

`multiprocessing.Process.start` cannot be used: it refuses to run in a pool's worker, and its "spawn" method runs the
caller's main module again. So a fork uses the launcher beneath it, and a new Python uses `subprocess`.
"""

import atexit
import contextlib
import ctypes
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from multiprocessing import popen_fork
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn, TypeVar

from ..errors import BuildError
from .stopping import STOP_SIGNALS, raise_if_stopped, stops_deferred

Task = TypeVar("Task")
_PR_SET_PDEATHSIG = 1
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve_spawned; serve_spawned()"
_IGNORE_FORK_WARNINGS = ("ignore", re.compile(r".*\bfork\(\)"), Warning, None, 0)
_to_parent: Connection


class Child:
    def __init__(self, process: "subprocess.Popen[bytes] | popen_fork.Popen", channel: Connection) -> None:
        self.process = process
        self.channel = channel

    def receive(self) -> tuple[str, Any]:
        """The next message's kind and content. A child that has crashed gives a BuildError as its result."""
        with contextlib.suppress(EOFError, OSError):
            if self.channel.poll():
                kind, content = self.channel.recv()
                return kind, content
        status = self.process.wait() or 0
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        hint = " If memory ran out, use fewer workers (-j)." if status == -signal.SIGKILL else ""
        return "result", BuildError(f"the worker crashed: it {how}.{hint}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        # The child's own forks could still write files. The pipe ends when they too are dead, so wait for that.
        with self.channel, contextlib.suppress(EOFError, OSError):
            while self.channel.poll(0.5):
                self.channel.recv_bytes()


@contextlib.contextmanager
def fork_warnings_ignored() -> Iterator[None]:
    """JAX and Python warn of any fork of a program with threads."""
    filters: Any = warnings.filters  # catch_warnings is not safe in threads.
    filters.insert(0, _IGNORE_FORK_WARNINGS)
    try:
        yield
    finally:
        filters.remove(_IGNORE_FORK_WARNINGS)


@contextlib.contextmanager
def _starting_a_child() -> Iterator[tuple[Connection, Connection]]:
    """Gives the parent's and the child's end of a pipe. Stop signals stay blocked until the child has its handlers."""
    parent_end, child_end = Pipe()
    _flush()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        with child_end:
            yield parent_end, child_end
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def forked(function: Callable[..., Any], *arguments: Any) -> Child:
    with _starting_a_child() as (parent_end, child_end), fork_warnings_ignored():
        task = multiprocessing.Process(target=_serve, args=(child_end, os.getpid(), function, arguments), daemon=False)
        return Child(popen_fork.Popen(task), parent_end)


def spawned(function: Callable[..., Any], *arguments: Any, environment: dict[str, str], path: list[str]) -> Child:
    """In a new Python. The function and its arguments are pickled."""
    flags = getattr(subprocess, "_args_from_interpreter_flags")()  # noqa: B009
    with _starting_a_child() as (parent_end, child_end):
        command = [sys.executable, *flags, "-c", _BOOTSTRAP, str(child_end.fileno()), *path]
        process = subprocess.Popen(command, env=environment, pass_fds=[child_end.fileno()])
    with contextlib.suppress(OSError):  # The child has died, which `receive` reports.
        parent_end.send((os.getpid(), function, arguments))
    return Child(process, parent_end)


def serve_spawned() -> None:
    channel = Connection(int(sys.argv[1]))
    os.set_inheritable(channel.fileno(), False)
    _serve(channel, *channel.recv())


def _serve(channel: Connection, parent: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> NoReturn:
    """The body of every child. It exits without waiting for threads that a spec has left running."""
    global _to_parent
    try:
        _to_parent = channel
        with contextlib.suppress(OSError):  # multiprocessing closes stdin, which a breakpoint() in a spec needs.
            sys.stdin = open(0, closefd=False)  # noqa: SIM115
        signal.set_wakeup_fd(-1)
        for number in STOP_SIGNALS:
            if callable(signal.getsignal(number)):  # The parent handles Ctrl-C, and then kills its children.
                signal.signal(number, (lambda *_: None) if number == signal.SIGINT else signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == parent:  # Otherwise the parent died before the prctl took effect.
            atexit._clear()  # Run the spec's exit functions, but not those inherited from the caller.
            try:
                result = function(*arguments)
            except BuildError as error:
                result = error
            atexit._run_exitfuncs()
            _flush()
            send_to_parent("result", result)
    except BaseException:
        traceback.print_exc()
        _flush()
    finally:
        os._exit(1)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()


def send_to_parent(kind: str, content: Any) -> None:
    _to_parent.send((kind, content))


def run_each(
    start: Callable[[Task], Child], tasks: Iterable[Task], at_once: int, on_message: Callable[[str, Any], None]
) -> Generator[tuple[Task, Any], None, None]:
    """Yield each task with its result or its BuildError. Closing the generator kills the children that still run."""
    waiting = list(tasks)[::-1]
    running: dict[Child, Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                task = waiting.pop()
                with stops_deferred():
                    running[start(task)] = task
            raise_if_stopped()
            # Poll too: a crashed child's pipe stays open while another fork holds a copy of its end.
            ready = wait([child.channel for child in running], timeout=0.5)
            for child in [child for child in running if child.channel in ready or child.process.poll() is not None]:
                kind, content = child.receive()
                if kind == "result":
                    child.kill()
                    yield running.pop(child), content
                else:
                    on_message(kind, content)
    finally:
        for child in running:
            child.kill()
