"""A loop whose unsigned bound has its top bit set runs no steps, or the wrong ones.

The DSL hands MLIR the bounds' bits, which it compares as signed. This notes unsigned bounds in the trace, and the fix
`unsigned-operators` then makes the loop count as Python does.
"""

import ast
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, on_import, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change
from cutlass_dsl_fixed.upstream.rewriting import PREPROCESSOR, member_of_the_preprocessor

from .signs import add_unsigned, is_unsigned

CHANGES_RESULTS = True
NEEDS = ("unsigned-operators",)


def _noted(bound: Any) -> Any:
    dtype = type(bound)
    if not is_unsigned(dtype) or (isinstance(bound.value, int) and bound.value < 2 ** (dtype.width - 1)):
        return bound
    return dtype(add_unsigned(Note.UNSIGNED_BOUND, bound.ir_value()).result)


@wraps("cutlass.base_dsl.ast_helpers:loop_selector")
@wraps("cutlass.cutlass_dsl.cutlass:for_generate")
def note_unsigned_bounds(
    start: Any, stop: Any = None, step: Any = None, *args: Any, original: Original, **kwargs: Any
) -> Any:
    bounds = map(_noted, (start, stop, step)) if notes.current() else (start, stop, step)
    return original(*bounds, *args, **kwargs)


def _widened(start: Any, stop: Any, step: Any) -> tuple[Any, Any]:
    from cutlass.base_dsl.typing import Int32, Integer

    is_narrow = [isinstance(each, Integer) and each.dtype.width < 32 for each in (start, stop, step)]
    if is_narrow != [True, True, False]:
        return start, stop
    log_change("loop-bounds", "widens the bounds of a loop to 32 bits")
    return Int32(start), Int32(stop)


@on_import(PREPROCESSOR)
def offer_the_helper(preprocessor: ModuleType) -> Iterator[None]:
    vars(preprocessor)["widened_bounds"] = _widened
    yield


@wraps(f"{PREPROCESSOR}:DSLPreprocessor._handle_negative_step")
def widen_narrow_bounds(self: Any, node: ast.For, *args: Any, original: Original, **kwargs: Any) -> Any:
    """A downward loop takes its 32-bit variable from the sum of its bounds, which wraps if they have 8 or 16 bits."""
    *_, statements = rewritten = original(self, node, *args, **kwargs)
    names = [each.targets[0].id for each in statements[:3]]
    call = ast.Call(member_of_the_preprocessor("widened_bounds"), [ast.Name(name, ast.Load()) for name in names], [])
    bounds = ast.Tuple([ast.Name(name, ast.Store()) for name in names[:2]], ast.Store())
    statements.insert(3, ast.copy_location(ast.Assign([bounds], call), node))
    return rewritten
