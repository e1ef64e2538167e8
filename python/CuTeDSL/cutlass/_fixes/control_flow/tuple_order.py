"""With run-time items, `(2, 1) <= (1, 1)` and `(2, 1, 1) < (1, 1, 2)` are true.

Tuples compare by their first difference. The DSL forgets that it has seen one as soon as two items are equal.
"""

from collections.abc import Sequence
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True


@wraps("cutlass.cutlass_dsl.cutlass:_lte_gte", until="4.7.1")
def stop_at_the_first_difference(lhs: Any, rhs: Any, op: str, *, original: Original) -> Any:
    from cutlass.base_dsl.typing import Boolean

    if not _are_run_time_sequences(lhs, rhs):
        return original(lhs, rhs, op)
    log_change("tuple-order", "compares tuples by their first difference")
    holds = Boolean(_decide(lhs, rhs, op, original))
    is_bare_in_the_dsl = op.endswith("=") or len(lhs) != len(rhs)
    return holds.ir_value().with_signedness(None) if is_bare_in_the_dsl else holds


def _decide(lhs: Any, rhs: Any, op: str, compare: Original) -> Any:
    from cutlass.cutlass_dsl.cutlass import and_, equal, or_

    if not _are_run_time_sequences(lhs, rhs):
        return compare(lhs, rhs, op)
    holds = compare(len(lhs), len(rhs), op)
    for left, right in reversed([*zip(lhs, rhs, strict=False)]):
        holds = or_(_decide(left, right, op.rstrip("="), compare), and_(equal(left, right), holds))
    return holds


def _are_run_time_sequences(lhs: Any, rhs: Any) -> bool:
    from cutlass.cutlass_dsl.cutlass import is_dynamic_expression

    are_alike = isinstance(lhs, Sequence) and type(lhs) is type(rhs)
    return are_alike and bool(is_dynamic_expression(lhs) or is_dynamic_expression(rhs))
