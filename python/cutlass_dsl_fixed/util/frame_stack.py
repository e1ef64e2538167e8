"""Keeping a deep trace from mapping and unmapping memory at every call.

Since 3.11, CPython keeps frames in chunks of 16 KiB, and frees a chunk as soon as its first frame returns. A trace is
many chunks deep, and our wrappers make it deeper. Where a hot call lies across a boundary, it costs two system calls
and a page fault each time, which can double the time of a trace.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# A chunk is doubled until the frame fits. This one takes half of 256 KiB, whose pages cost nothing until they are used.
_WORDS = 2**14


def with_room_for_deep_calls(function: Function) -> Function:
    """Gives the function so large a frame that what it calls fits in the rest of the same chunk."""
    function.__code__ = function.__code__.replace(co_stacksize=_WORDS)
    return function
