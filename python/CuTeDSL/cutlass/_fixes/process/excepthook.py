"""A crash reporter never sees a DSL error, and up to 4.7.1 an error ends an interactive session.

The DSL's hook prints its own errors and exits, without calling the hook that it replaced. This hands them to the
program's own sys.excepthook, and leaves it to Python to end the process. It also keeps our wrappers out of
the traceback.
"""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType, TracebackType
from typing import Any

from cutlass_dsl_fixed.overlay import Original, on_import, wraps
from cutlass_dsl_fixed.upstream.frames import hide_our_frames

UPSTREAM_REPORT = 3413


@wraps("cutlass.base_dsl.common:_dsl_excepthook")
def defer_to_the_programs_hook(
    exc_type: type, exc_value: BaseException, exc_traceback: TracebackType | None, *, original: Original
) -> None:
    from cutlass.base_dsl.common import _original_excepthook

    hide_our_frames(exc_value)  # The DSL's filter is only installed by the first compile.
    if _original_excepthook is not sys.__excepthook__:
        _original_excepthook(exc_type, exc_value, exc_traceback)
        return
    with contextlib.suppress(SystemExit):
        original(exc_type, exc_value, exc_traceback)


@wraps("cutlass.base_dsl.utils.stacktrace:filter_exception")
def hide_our_frames_first(value: BaseException, *args: Any, original: Original, **kwargs: Any) -> None:
    """The DSL's filter keeps the last frame and merges neighbours, so it must see the frames that it sees on stock."""
    hide_our_frames(value)
    original(value, *args, **kwargs)


@on_import("cutlass.base_dsl.common")
def install_the_wrapper(common: ModuleType) -> Iterator[None]:
    """The module installs its hook as it runs, before that is wrapped."""
    yield
    if sys.excepthook is getattr(common._dsl_excepthook, "__wrapped__", None):
        sys.excepthook = common._dsl_excepthook
