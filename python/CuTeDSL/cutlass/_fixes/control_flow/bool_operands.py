"""The left side of `and` or `or` runs twice or more, so `if atomic_add(...) == 0 and ...` adds twice.

The DSL writes `a and b` as a conditional expression with `a` in its test and in both of its arms. Here the test
leaves the value in a slot, and the arm takes it out before anything else runs. Unlike a lambda or a temporary name,
that is allowed in every place where an expression is, and means the same there.
"""

import ast
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from cutlass_dsl_fixed.overlay import on_import, step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.fix_log import log_change
from cutlass_dsl_fixed.upstream.rewriting import PREPROCESSOR, member_of_the_preprocessor

CHANGES_RESULTS = True


class _LeftOperand(threading.local):
    def decides(self, value: Any, deciding_value: bool, may_have_effects: bool) -> bool:
        if may_have_effects and hasattr(type(value), "ir_value"):
            log_change("bool-operands", "runs the left side of `and` or `or` once")
        self.held = value
        return value is deciding_value

    def take(self) -> Any:
        return vars(self).pop("held")


@on_import(PREPROCESSOR, until="4.8.1")
def offer_the_slot(preprocessor: ModuleType) -> Iterator[None]:
    vars(preprocessor)["left_operand"] = _LeftOperand()
    yield


@step(targets.REWRITE_AND_OR, until="4.8.1")
def evaluate_each_operand_once(node: ast.BoolOp, rewritten: Any) -> None:
    def call(method: str, *args: ast.expr) -> ast.expr:
        function = ast.Attribute(member_of_the_preprocessor("left_operand"), method, ast.Load())
        return ast.copy_location(ast.Call(function, list(args), []), node)

    # For the log. The calls that the preprocessor has added go through names such as `__base_dsl__`.
    calls = (each for operand in node.values[:-1] for each in ast.walk(operand) if isinstance(each, ast.Call))
    may_have_effects = ast.Constant(any("_dsl_" not in ast.unparse(each.func) for each in calls))
    link = rewritten
    for _ in node.values[1:]:
        left = link.body
        link.test = call("decides", left, ast.Constant(isinstance(node.op, ast.Or)), may_have_effects)
        link.body, link.orelse.args[0] = call("take"), call("take")
        link = left
