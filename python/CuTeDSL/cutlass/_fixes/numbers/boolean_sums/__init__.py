"""`(a > 0) - (a < 0)` is 1 for a negative `a`, and `(a > 0) + (b > 0)` is never 2.

The DSL computes the sum or difference of two Booleans, and then makes a Boolean of it again. It stays a Boolean, which
programs use as `or`. This notes the number behind it, and a pass takes that number where it is widened or compared.
"""

from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, step, wraps, wraps_briefly
from cutlass_dsl_fixed.overlay.wrapping import applied
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.fix_log import remember_the_line
from cutlass_dsl_fixed.upstream.frames import caller
from cutlass_dsl_fixed.upstream.ownership import is_the_dsls

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program

CHANGES_RESULTS = True


@wraps("cutlass.base_dsl.typing:Numeric.__add__")
@wraps("cutlass.base_dsl.typing:Numeric.__sub__")
@wraps("cutlass.cute.tensor:TensorSSA.__add__")
@wraps("cutlass.cute.tensor:TensorSSA.__sub__")
def note_a_sum_of_booleans(self: Any, other: Any, *, original: Original, **where: Any) -> Any:
    result = original(self, other, **where)
    if result is NotImplemented or result.dtype.width != 1 or not (trace := notes.current()):
        return result
    test: Any = getattr(_value_of(result), "owner", None)
    if getattr(test, "name", "") != "arith.cmpi":
        return result
    if Note.BOOLEAN_SUM not in trace.kinds:
        # A launch passes through these too, so they are wrapped only while a trace needs it.
        ends = applied(_end_the_sum_in_a_constructor, _end_the_sum_in_a_cast, _end_the_sum_in_a_store)
        trace.at_end.enter_context(ends)
    remember_the_line(notes.add(Note.BOOLEAN_SUM, _value_of(result), test.operands[0]))
    return result


def _value_of(number: Any) -> Any:
    return getattr(number, "value", number)


def _as_a_truth_value(number: Any) -> Any:
    value = _value_of(number)
    is_a_test = getattr(getattr(value, "owner", None), "name", "") == "arith.cmpi"
    return notes.through(Note.TRUTH_VALUE, value) if is_a_test and notes.current() else number


@wraps_briefly("cutlass.base_dsl.typing:Boolean.__init__")
def _end_the_sum_in_a_constructor(self: Any, a: Any, *, original: Original, **where: Any) -> None:
    original(self, a if is_the_dsls(caller()) else _as_a_truth_value(a), **where)


@wraps_briefly("cutlass.base_dsl.typing:Numeric.to")
def _end_the_sum_in_a_cast(self: Any, dtype: Any, *, original: Original, **where: Any) -> Any:
    is_cast = dtype is type(self) and dtype.width == 1 and not is_the_dsls(caller())
    return dtype(_as_a_truth_value(self)) if is_cast else original(self, dtype, **where)


@wraps_briefly("cutlass.base_dsl.typing:Boolean.ir_value_int8")
def _end_the_sum_in_a_store(self: Any, *, original: Original, **where: Any) -> Any:
    """A tensor of Booleans holds bytes, each of which must be 0 or 1."""
    return original(type(self)(_as_a_truth_value(self)), **where)


@step(targets.FINISH_TRACE)
def use_the_numbers_behind_sums(program: "Program") -> None:
    if Note.BOOLEAN_SUM in program.notes:
        from .widening import widen_by_their_numbers

        widen_by_their_numbers(program)
