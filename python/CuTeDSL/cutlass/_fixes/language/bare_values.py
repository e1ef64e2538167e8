"""`not` and `select_` treat every scalar as a number of its type.

Some of the DSL's functions, such as `reduce` and `select_` itself, return a bare MLIR value, which has no sign.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..traced.casts import is_unsigned


def negate_the_truth_value(not_: Callable[..., Any]) -> Callable[..., Any]:
    """The DSL flips the lowest bit, so that `not 4` is 5."""

    @functools.wraps(not_)
    def replacement(lhs: Any, **where: Any) -> Any:
        from cutlass._mlir import ir
        from cutlass.base_dsl.typing import as_numeric

        is_bare = isinstance(lhs, ir.Value) and isinstance(lhs.type, ir.IntegerType | ir.FloatType)
        return not_(as_numeric(lhs) if is_bare and lhs.type.width > 1 else lhs, **where)

    return replacement


def select_an_unsigned_value(select: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(select)
    def replacement(cond: Any, if_value: Any, else_value: Any) -> Any:
        from cutlass.base_dsl.typing import Integer

        selected = select(cond, if_value, else_value)
        unsigned = [each.dtype for each in (if_value, else_value) if isinstance(each, Integer) and is_unsigned(each)]
        return unsigned[0](selected) if unsigned else selected

    return replacement
