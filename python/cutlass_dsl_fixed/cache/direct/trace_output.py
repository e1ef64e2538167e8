"""What a trace prints and warns of, and repeating that."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from ...util import messages
from ...util.overrides import AttributeOverride, replaced
from .. import jit_functions
from .code_monitor import CodeMonitor

# Its kind, and then what to repeat. The kind of printed text is the name of its stream.
# Python's warnings have their text, class, file, line and module, and then their `args` and attributes.
Event = tuple[Any, ...]
STREAMS = ("stdout", "stderr")
_WARNING, _SHOWN_WARNING, _OUR_WARNING = "warning", "shown warning", "our warning"


def quotes_a_place(events: list[Event], functions: list[Any]) -> bool:
    """Whether the text of a warning has the name of one of their files."""
    texts = [event[1] for event in events if event[0] not in STREAMS]
    files = {os.path.basename(each.__code__.co_filename) for each in functions} if texts else ()
    return any(file in text for file in files for text in texts)


def relative_to(functions: list[Any], event: Event) -> Event:
    """A warning's file and line become a function and a line in it, which hold wherever that function moves."""
    if event[0] not in (_WARNING, _SHOWN_WARNING):
        return event
    kind, message, category, file, line, *rest = event
    above = [each for each in functions if each.__code__.co_filename == file and _first_line(each) <= line]
    if not above:
        return event
    function = max(above, key=_first_line)
    return kind, message, category, function, line - _first_line(function), *rest


def absolute(event: Event) -> Event:
    if event[0] not in (_WARNING, _SHOWN_WARNING) or type(event[3]) is str:
        return event
    kind, message, category, function, line, *rest = event
    return kind, message, category, function.__code__.co_filename, line + _first_line(function), *rest


def _first_line(function: Any) -> int:
    return jit_functions.original_code(function).co_firstlineno


def would_raise(events: list[Event]) -> bool:
    """Only the trace can tell what becomes of such an error, since the DSL or the program may catch it."""
    return any(event[0] == _WARNING and _action_for(*event[1:6]) == "error" for event in events)


def _action_for(message: str, category: type[Warning], file: str, line: int, module: str) -> str:
    def matches(pattern: Any, text: str) -> bool:
        return pattern is None or bool(pattern == text if isinstance(pattern, str) else pattern.match(text))

    for action, text, kind, place, number in _filters():
        if issubclass(category, kind) and matches(text, message) and matches(place, module) and number in (0, line):
            return str(action)
    return "default"


def repeat(events: list[Event]) -> None:
    for kind, *parts in events:
        if kind in STREAMS:
            print(parts[0], end="", file=getattr(sys, kind))
        elif kind == _OUR_WARNING:
            messages.warn_once(parts[0], topic=parts[1])
        else:
            _, category, file, line, module, args, attributes = parts
            message = Warning.__new__(category, *args)  # Its constructor may take other arguments, or add to the text.
            vars(message).update(attributes)
            if kind == _SHOWN_WARNING:
                warnings.showwarning(message, category, file, line)
            else:
                _warn(message, category, file, line, module)


def _warn(message: Any, category: type[Warning], file: str, line: int, module: str) -> None:
    scope = getattr(sys.modules.get(module), "__dict__", {})
    warnings.warn_explicit(message, category, file, line, module, scope.setdefault("__warningregistry__", {}))


@contextlib.contextmanager
def recorded_in(events: list[Event], monitor: CodeMonitor) -> Iterator[None]:
    with _printing(events, monitor, "stdout"), _printing(events, monitor, "stderr"), _warning(events, monitor):
        yield


def _printing(events: list[Event], monitor: CodeMonitor, name: str) -> contextlib.AbstractContextManager[None]:
    stream = getattr(sys, name)

    def write(text: str) -> Any:
        if monitor.records_output():
            events.append((name, str(text)))
        with monitor.paused():
            return len(text) if stream is None else stream.write(text)

    def writelines(lines: Any) -> None:
        write("".join(lines))

    def flush() -> None:
        with monitor.paused():
            if stream is not None:
                stream.flush()

    return replaced(sys, name, AttributeOverride(stream, write=write, writelines=writelines, flush=flush))


def _filters() -> Any:
    """Since Python 3.14 they may belong to the context."""
    return getattr(warnings, "_get_filters", lambda: warnings.filters)()


@contextlib.contextmanager
def _warning(events: list[Event], monitor: CodeMonitor) -> Iterator[None]:
    """Every warning is let through to us, since another process has other filters. The program's then judge it."""
    show, let_through = warnings.showwarning, ("always", None, Warning, None, 0)
    is_judging = False

    def on_warning(message: Any, category: type[Warning], file: str, line: int, *rest: Any) -> None:
        nonlocal is_judging
        filters = _filters()
        was_let_through = bool(filters) and filters[0] is let_through and not is_judging
        module = _module_of(file)
        if monitor.records_output() and category is not messages.CuteDSLFixWarning:
            kind = _WARNING if was_let_through else _SHOWN_WARNING
            state = getattr(message, "args", (message,)), (*getattr(message, "__dict__", {}).items(),)
            events.append((kind, str(message), category, file, line, module, *state))
        with monitor.paused():
            if not was_let_through:
                show(message, category, file, line, *rest)
                return
            del filters[0]
            is_judging = True
            try:
                _warn(message, category, file, line, module)
            finally:
                is_judging = False
                filters.insert(0, let_through)

    def on_our_warning(message: str, topic: str) -> None:
        if monitor.records_output():
            events.append((_OUR_WARNING, message, topic))

    filters = _filters()
    filters.insert(0, let_through)
    warnings._filters_mutated()  # type: ignore[attr-defined]  # Or one that was given before would not come again.
    messages.listeners.append(on_our_warning)
    try:
        with replaced(warnings, "showwarning", on_warning):
            yield
    finally:
        messages.listeners.remove(on_our_warning)
        for each in (filters, _filters()):
            each[:] = [entry for entry in each if entry is not let_through]


def _module_of(file: str) -> str:
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_filename != file:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else file.removesuffix(".py")
