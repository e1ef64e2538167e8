"""The places where fixes change or guard a program, for the log. While nobody listens, each call returns at once.

    log_change("negative-zero", "keeps -0.0 apart from 0.0")

That names the user's line that is being traced. A pass runs after the trace, so it names the line of a note:

    remember_the_line(notes.add(...))                   # While tracing.
    log_change("short-circuit", "skips ...", note)      # In the pass.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from .. import logger
from .compilation import Compilation
from .frames import users_line

Place = tuple[str, int]  # A file and a line.

_ATTRIBUTE = "cutlass_dsl_fixed.place"


class _Change(NamedTuple):
    file: str
    line: int
    fix: str
    change: str


class _TraceLog:
    def __init__(self) -> None:
        self.changes: set[_Change] = set()
        self.places: list[Place] = []  # A note holds its index here.


_current: ContextVar[_TraceLog | None] = ContextVar("fix log", default=None)
_logged_for_calls: set[_Change] = set()


def log_change(fix: str, change: str, where: Any = None) -> None:
    """change: a phrase whose subject is the fix. where: a note whose line was remembered, or a file and a line."""
    if (log := _current.get()) is None:
        return
    if where is None:
        where = users_line()
    elif not isinstance(where, tuple):
        where = log.places[int(where.attributes[_ATTRIBUTE].value)]
    log.changes.add(_Change(where[0], where[1], fix, change))


def remember_the_line(note: Any) -> None:
    """Only for a note whose result is unused. Others may be compared by their attributes, and this adds one."""
    if (log := _current.get()) is not None:
        from cutlass._mlir import ir

        note.attributes[_ATTRIBUTE] = ir.StringAttr.get(str(len(log.places)), note.context)
        log.places.append(users_line())


@contextlib.contextmanager
def changes_logged(compilation: Compilation) -> Iterator[None]:
    """Round a trace. The records go out after it, since the cache would take what a handler does for part of it."""
    token = _current.set(log := _TraceLog() if logger.is_enabled() else None)
    try:
        yield
    finally:
        _current.reset(token)
        if log:
            if compilation.compiler is None:  # The DSL traces a `@cute.jit` function again at each call.
                log.changes -= _logged_for_calls
                _logged_for_calls.update(log.changes)
            for each in sorted(log.changes):
                logger.emit(f"{each.file}:{each.line}: {each.fix} {each.change}", event="change", **each._asdict())
