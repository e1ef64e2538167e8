"""A loop with unsigned bounds counts as Python does.

The DSL hands MLIR the bounds' bits, which it compares as signed. This notes them for the pass of `unsigned-operators`.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..traced import notes
from ..traced.casts import is_unsigned, note_unsigned
from ..traced.notes import Note


def _noted(bound: Any) -> Any:
    dtype = type(bound)
    if not is_unsigned(dtype) or (isinstance(bound.value, int) and bound.value < 2 ** (dtype.width - 1)):
        return bound
    return dtype(note_unsigned(Note.UNSIGNED_BOUND, bound.ir_value()).result)


def note_unsigned_bounds(start_loop: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(start_loop)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if notes.current():
            args = (*map(_noted, args[:3]), *args[3:])
            kwargs.update({name: _noted(kwargs[name]) for name in ("start", "stop", "step") if name in kwargs})
        return start_loop(*args, **kwargs)

    return replacement
