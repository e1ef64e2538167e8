"""Telling the program's frames from the DSL's."""

import sys
from types import FrameType


def is_the_dsls(frame: FrameType) -> bool:
    """Ours count as the DSL's."""
    return frame.f_globals.get("__name__", "").partition(".")[0] in ("cutlass", "cutlass_dsl_fixed")


def users_line() -> tuple[str, int]:
    """The file and line of the nearest frame that is not the DSL's."""
    frame = sys._getframe(1)
    while frame.f_back and is_the_dsls(frame):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
