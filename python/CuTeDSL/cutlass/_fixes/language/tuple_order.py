"""Tuples compare by their first difference. The DSL forgets that it has seen one as soon as two items are equal."""

import functools
from collections.abc import Callable, Sequence
from typing import Any


def stop_at_the_first_difference(compare: Callable[..., Any]) -> Callable[..., Any]:
    def decide(lhs: Any, rhs: Any, op: str) -> Any:
        from cutlass.cutlass_dsl.cutlass import and_, equal, or_

        if not _are_run_time_sequences(lhs, rhs):
            return compare(lhs, rhs, op)
        holds = compare(len(lhs), len(rhs), op)
        for left, right in reversed([*zip(lhs, rhs, strict=False)]):
            holds = or_(decide(left, right, op.rstrip("=")), and_(equal(left, right), holds))
        return holds

    @functools.wraps(compare)
    def replacement(lhs: Any, rhs: Any, op: str) -> Any:
        from cutlass.base_dsl.typing import Boolean

        if not _are_run_time_sequences(lhs, rhs):
            return compare(lhs, rhs, op)
        holds = Boolean(decide(lhs, rhs, op))
        is_bare_in_the_dsl = op.endswith("=") or len(lhs) != len(rhs)
        return holds.ir_value().with_signedness(None) if is_bare_in_the_dsl else holds

    return replacement


def _are_run_time_sequences(lhs: Any, rhs: Any) -> bool:
    from cutlass.cutlass_dsl.cutlass import is_dynamic_expression

    are_alike = isinstance(lhs, Sequence) and type(lhs) is type(rhs)
    return are_alike and bool(is_dynamic_expression(lhs) or is_dynamic_expression(rhs))
