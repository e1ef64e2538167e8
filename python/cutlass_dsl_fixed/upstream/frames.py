"""Finding the user's frames, and hiding ours."""

import sys
from types import FrameType, TracebackType
from typing import Any

from ..overlay.wrapping import outer_frame
from ..settings import FILTER_STACKTRACE
from .ownership import is_internal, is_ours

_CALLED_BY_USERS = ("cutlass_dsl_fixed.aot", "cutlass_dsl_fixed.cli")


def caller() -> Any:
    """In a wrapper: the frame that called it."""
    return outer_frame(sys._getframe(1)).f_back


def users_frame() -> FrameType:
    """The nearest that is not the DSL's, ours or Python's."""
    frame = sys._getframe(1)
    while frame.f_back and is_internal(frame):
        frame = frame.f_back
    return frame


def users_line() -> tuple[str, int]:
    frame = users_frame()
    return frame.f_code.co_filename, frame.f_lineno


def hide_our_frames(error: BaseException) -> None:
    """Takes the frames that stock would not have out of the tracebacks of this error, and of those that led to it."""
    if not FILTER_STACKTRACE.get():
        return
    chain = [error]
    for each in chain:
        each.__traceback__ = _without_ours(each.__traceback__)
        for earlier in (each.__cause__, each.__context__):
            if earlier is not None and id(earlier) not in map(id, chain):  # It may be a cycle.
                chain.append(earlier)


def _without_ours(traceback: TracebackType | None) -> TracebackType | None:
    kept, is_hidden = [], False
    while traceback:
        module = str(traceback.tb_frame.f_globals.get("__name__"))
        if module != "contextlib":  # Its frames are those of whoever wrote the `with`.
            is_hidden = is_ours(traceback.tb_frame.f_code.co_filename) and not module.startswith(_CALLED_BY_USERS)
        if not is_hidden:
            kept.append(traceback)
        traceback = traceback.tb_next
    for each in reversed(kept):
        each.tb_next, traceback = traceback, each
    return traceback
