"""`i < n and t[i] > 0` reads out of bounds, and `b != 0 and a // b` kills the process.

Where the left side of `and` or `or` is known only at run time, the DSL always runs the right side. This notes where
that side starts and ends, and a pass makes what can fault there run only where Python would. A right side that may hold
a vote, a shuffle or a barrier stays as on stock, since every thread must reach those with its own operands.
"""

import ast
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.fix_log import remember_the_line
from cutlass_dsl_fixed.upstream.rewriting import PREPROCESSOR, member_of_the_preprocessor

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program

CHANGES_RESULTS = True

_CAN_FAULT = (ast.Call, ast.Subscript, ast.FloorDiv, ast.Mod)


class _LastRightSide(list[Any]):
    """Its value and its first operation, until it is joined with the left side."""


@step(targets.REWRITE_AND_OR)
def mark_each_right_side(node: ast.BoolOp) -> None:
    """`a and b` becomes `a and end(begin(), b)`."""
    for index, operand in enumerate(node.values[1:], 1):
        if any(isinstance(each, _CAN_FAULT) for each in ast.walk(operand)):
            begin = ast.Call(member_of_the_preprocessor("begin_a_right_side"), [], [])
            end = ast.Call(member_of_the_preprocessor("end_a_right_side"), [begin, operand], [])
            node.values[index] = ast.fix_missing_locations(ast.copy_location(end, operand))


@on_import(PREPROCESSOR)
def offer_the_helpers(preprocessor: ModuleType) -> Iterator[None]:
    vars(preprocessor).update(begin_a_right_side=_begin, end_a_right_side=_end)
    yield


def _begin() -> Any:
    if not notes.current():
        return None
    from cutlass_dsl_fixed.ir.program import place_a_bookmark

    return place_a_bookmark()


def _end(bookmark: Any, value: Any) -> Any:
    if bookmark is not None and (trace := notes.current()):
        from .right_sides import start_of_a_risky_side

        start = start_of_a_risky_side(bookmark)
        trace.state(_LastRightSide)[:] = () if start is None else (value, start)
    return value


@wraps("cutlass.cutlass_dsl.cutlass:and_")
def note_the_right_side_of_and(*args: Any, original: Original, **kwargs: Any) -> Any:
    return _noted(Note.RUNS_IF_TRUE, args, original(*args, **kwargs))


@wraps("cutlass.cutlass_dsl.cutlass:or_")
def note_the_right_side_of_or(*args: Any, original: Original, **kwargs: Any) -> Any:
    return _noted(Note.RUNS_IF_FALSE, args, original(*args, **kwargs))


def _noted(kind: Note, operands: tuple[Any, ...], result: Any) -> Any:
    """The rewritten code joins the two sides as soon as it has the right one."""
    if (trace := notes.current()) and (side := trace.state(_LastRightSide)):
        value, start = side
        side.clear()
        left, joined = (getattr(each, "value", each) for each in (operands[0], result))
        if len(operands) == 2 and operands[1] is value and _is_a_run_time_scalar(left):
            from cutlass._mlir import ir

            remember_the_line(notes.add_at(ir.InsertionPoint(start), kind, left))
            notes.add_at(None, Note.JOINED, joined if _is_a_run_time_scalar(joined) else left)
    return result


def _is_a_run_time_scalar(value: Any) -> bool:
    return hasattr(value, "is_float") and not hasattr(value.type, "shape")


@step(targets.FINISH_TRACE)
def run_right_sides_only_where_python_would(program: "Program") -> None:
    if Note.JOINED in program.notes:
        from .right_sides import put_under_their_conditions

        put_under_their_conditions(program)
