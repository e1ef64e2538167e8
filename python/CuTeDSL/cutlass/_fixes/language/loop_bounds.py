"""A loop with unsigned bounds counts as Python does.

The DSL hands MLIR the bounds' bits, which it compares as signed. This notes them for the pass of `unsigned-operators`.
"""

import ast
import functools
from collections.abc import Callable
from typing import Any

from ..traced import notes
from ..traced.casts import is_unsigned, note_unsigned
from ..traced.notes import Note
from .rewriting import expose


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


def _widened(start: Any, stop: Any, step: Any) -> tuple[Any, Any]:
    from cutlass.base_dsl.typing import Int32, Integer

    is_narrow = [isinstance(each, Integer) and each.dtype.width < 32 for each in (start, stop, step)]
    return (Int32(start), Int32(stop)) if is_narrow == [True, True, False] else (start, stop)


def widen_narrow_bounds(handle_negative_step: Callable[..., Any]) -> Callable[..., Any]:
    """A downward loop takes its 32-bit variable from the sum of its bounds, which wraps if they have 8 or 16 bits."""
    helper = expose(handle_negative_step, "widened_bounds", _widened)

    @functools.wraps(handle_negative_step)
    def replacement(self: Any, node: ast.For, *args: Any, **kwargs: Any) -> Any:
        *_, statements = rewritten = handle_negative_step(self, node, *args, **kwargs)
        names = [each.targets[0].id for each in statements[:3]]
        call = ast.Call(helper(), [ast.Name(name, ast.Load()) for name in names], [])
        targets = ast.Tuple([ast.Name(name, ast.Store()) for name in names[:2]], ast.Store())
        statements.insert(3, ast.copy_location(ast.Assign([targets], call), node))
        return rewritten

    return replacement
