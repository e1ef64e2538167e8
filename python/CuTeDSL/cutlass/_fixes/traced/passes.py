"""The start and the end of a trace that may hold notes."""

import functools
from collections.abc import Callable
from typing import Any

from ..support.messages import warn_once
from . import notes
from .notes import Note


def open_a_trace(generate: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(generate)
    def with_notes(self: Any, *args: Any, **kwargs: Any) -> Any:
        # The experimental PyIR front end keeps variables in memory, where the passes cannot follow them.
        with notes.set_current(None if getattr(self.envar, "enable_pyir", False) else notes.Trace()):
            return generate(self, *args, **kwargs)

    return with_notes


def run_the_passes(run_hooks: Callable[..., None]) -> Callable[..., None]:
    """Before the program's own hooks see the module, and before the DSL takes its hash."""

    @functools.wraps(run_hooks)
    def after_the_passes(self: Any, module: Any, function_name: str) -> None:
        if (trace := notes.current()) and trace.kinds:
            finish(trace, module)
        run_hooks(self, module, function_name)

    return after_the_passes


def finish(trace: notes.Trace, module: Any) -> None:
    from .extents import restore_or_check
    from .program import Program
    from .unsigned_reads import read_by_true_value

    trace.at_end.close()
    kinds, trace.kinds = trace.kinds, set()
    extents = {Note.CUT, Note.CUT_AS_UNSIGNED}
    with Program.open(module) as program:
        changes = read_by_true_value(program) if kinds - extents else []
        for kind in kinds - extents:
            program.remove_notes(kind)
        restore_or_check(program)
    widths = {trace.lines[made]: width for made, width in reversed(changes) if made in trace.lines}
    for (file, line), width in sorted(widths.items()):
        warn_once(
            f"{file}:{line}: the DSL alone takes an unsigned value here for signed, and it is now read by its true "
            f"value. Write Uint{width}(x) round that value to say so, or Int{width}(x) to read it as signed.",
            topic=f"{file}:{line}",
        )
