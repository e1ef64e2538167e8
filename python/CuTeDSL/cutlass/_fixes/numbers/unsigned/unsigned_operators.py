"""`abs` of a Uint8 of 200 is 56, and `max(1, n)` of a Uint32 of 4,000,000,000 is 1.

MLIR's integers have no sign, and the DSL emits the signed operation wherever Python has lost track of one. A pass over
the traced program makes each such operation read its operand by the true value. The pass must know of the casts that
the program writes, and one between types of equal width emits no operation. So those are noted during the trace.
"""

import functools
from types import FrameType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note, Trace
from cutlass_dsl_fixed.overlay import Original, step, wraps_briefly
from cutlass_dsl_fixed.overlay.wrapping import applied
from cutlass_dsl_fixed.settings import LOG
from cutlass_dsl_fixed.signature.arguments import leaves
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.fix_log import log_change
from cutlass_dsl_fixed.upstream.frames import caller, users_line
from cutlass_dsl_fixed.upstream.ownership import is_the_dsls
from cutlass_dsl_fixed.upstream.regions import HelperCall
from cutlass_dsl_fixed.util.messages import warn_once

from .signs import UnsignedValues, has_unsigned_values

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program

CHANGES_RESULTS = True


@step(targets.FINISH_TRACE)
def read_unsigned_values_by_true_value(program: "Program", trace: Trace) -> None:
    if not (values := trace.state(UnsignedValues)).are_present:
        return
    changes = [each for each in _passes().read_by_true_value(program) if each.result in values.lines]
    for each in changes:
        change = f"reads an unsigned {each.width}-bit value by its true value in {each.operation}"
        log_change("unsigned-operators", change, values.lines[each.result])
    if unstated := [(*values.lines[each.result], each.width) for each in changes if not each.is_stated]:
        file, line, width = min(unstated)
        warn_once(
            f"{file}:{line}: the DSL alone takes an unsigned value here for signed, and it is now read by its true "
            f"value. Write Uint{width}(x) round that value to say so, or Int{width}(x) to read it as signed. "
            f"This warning comes only once: set {LOG}=1 to list every such line.",
            topic="unsigned values",
        )


@step(*targets.BUILD)
def watch_casts_from_the_first_unsigned_value(trace: Trace) -> None:
    """Every scalar, a launch's too, passes through these methods. So they are wrapped only while a trace needs it."""

    def watch() -> None:
        casts = _note_a_constructor, _note_a_scalars_cast, _note_a_vectors_cast, _note_a_vectors_bitcast
        trace.at_end.enter_context(applied(*casts, _note_a_question, _note_a_loop, _note_a_signed_operation))

    trace.state(UnsignedValues).on_first = watch


@step(targets.CALL)
def heed_the_annotations(call: HelperCall) -> None:
    """A jit helper's `word: Int32` or `word: Uint32` counts as a cast, though the argument keeps its type."""
    if not call.trace.state(UnsignedValues).are_present:
        return
    try:
        stated = call.function.__annotations__
    except NameError:  # Since Python 3.14, a look at the annotations evaluates them.
        return
    named = zip(call.positional_names(), call.args, strict=True)
    call.args = [_as_annotated(each, stated.get(name)) for name, each in named]
    call.kwargs = {name: _as_annotated(each, stated.get(name)) for name, each in call.kwargs.items()}


def _as_annotated(number: Any, annotation: Any) -> Any:
    is_signed = getattr(type(number), "signed", None) is True
    if annotation is None or not (is_signed and _is_a_run_time_number(value := number.value)):
        return number
    [(_, dtype)] = leaves(number, annotation)
    if getattr(dtype, "is_abstract", True) is not False or dtype.width != number.dtype.width:
        return number
    return number if (cast := _cast(value, dtype)) is value else type(number)(cast)


def _is_the_programs(frame: FrameType | None) -> bool:
    return frame is not None and not is_the_dsls(frame) and has_unsigned_values()


def _is_a_run_time_number(value: Any) -> bool:
    """Subclasses, such as an extent's, carry what divides them, and a note would hide that."""
    return type(value).__name__ == "ArithValue"


def _cast(value: Any, dtype: Any) -> Any:
    if not (dtype.is_integer and dtype.width > 1):
        return value
    kind = Note.CAST_TO_SIGNED if dtype.signed else Note.CAST_TO_UNSIGNED
    return notes.through(kind, value) if _passes().can_a_cast_tell(value, kind) else value


@wraps_briefly("cutlass.base_dsl.typing:Numeric.__init__")
def _note_a_constructor(self: Any, value: Any, *, original: Original, **where: Any) -> None:
    is_cast = _is_a_run_time_number(value) and _is_the_programs(caller().f_back)  # Through Integer.__init__.
    original(self, _cast(value, type(self)) if is_cast else value, **where)


@wraps_briefly("cutlass.base_dsl.typing:Numeric.to")
@wraps_briefly("cutlass.base_dsl.typing:Numeric.bitcast")
def _note_a_scalars_cast(self: Any, dtype: Any, *, original: Original, **where: Any) -> Any:
    result = original(self, dtype, **where)
    if _is_the_programs(caller()) and _is_a_run_time_number(getattr(result, "value", None)):
        value = _cast(result.value, dtype)
        return result if value is result.value else dtype(value)
    return result


@wraps_briefly("cutlass.cute.tensor:TensorSSA.to")
def _note_a_vectors_cast(self: Any, dtype: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    from cutlass.base_dsl.typing import BFloat16, Int8, NumericMeta

    value = result = original(self, dtype, *args, **kwargs)
    if self.dtype is Int8 and dtype is BFloat16 and has_unsigned_values():
        value = notes.add(Note.BYTES_AS_BFLOAT, result, self).result
        _note_the_line(value)
    elif isinstance(dtype, NumericMeta) and _is_the_programs(caller()):
        value = _cast(result, dtype)
    return result if value is result else type(result)(value, result.shape, dtype)


@wraps_briefly("cutlass.cute.tensor:TensorSSA.bitcast")
def _note_a_vectors_bitcast(self: Any, dtype: Any, *, original: Original, **where: Any) -> Any:
    """One to another type emits an operation, which ends the knowledge by itself."""
    value = result = original(self, dtype, **where)
    if result is self and _is_the_programs(caller()):
        value = _cast(result, dtype)
    return result if value is result else type(result)(value, result.shape, dtype)


@wraps_briefly("cutlass.cute.tensor:_Tensor.element_type")
def _note_a_question(self: Any, *, original: Original) -> Any:
    dtype = original(self)
    if getattr(dtype, "signed", False) and _is_the_programs(caller()):
        notes.add(Note.TYPE_ASKED, self.value)
    return dtype


@wraps_briefly("cutlass._mlir.dialects.arith:cmpi")
@wraps_briefly("cutlass._mlir.dialects.arith:divsi")
@wraps_briefly("cutlass._mlir.dialects.arith:extsi")
@wraps_briefly("cutlass._mlir.dialects.arith:floordivsi")
@wraps_briefly("cutlass._mlir.dialects.arith:maxsi")
@wraps_briefly("cutlass._mlir.dialects.arith:minsi")
@wraps_briefly("cutlass._mlir.dialects.arith:remsi")
@wraps_briefly("cutlass._mlir.dialects.arith:shrsi")
@wraps_briefly("cutlass._mlir.dialects.arith:sitofp")
@wraps_briefly("cutlass._mlir.dialects.math:absi")
@wraps_briefly("cutlass._mlir.dialects.vector:multi_reduction")
@wraps_briefly("cutlass._mlir.dialects.vector:reduction")
def _note_a_signed_operation(*args: Any, original: Original, **kwargs: Any) -> Any:
    _note_the_line(result := original(*args, **kwargs))
    return result


@wraps_briefly("cutlass._mlir.dialects.scf:ForOp.__init__")
def _note_a_loop(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    _note_the_line(self.induction_variable)


@functools.cache
def _passes() -> Any:
    """An import statement takes too long to run for each value."""
    from . import unsigned_reads

    return unsigned_reads


def _note_the_line(value: Any) -> None:
    """For the warning and the log. The IR has locations only where line information is asked for."""
    from cutlass._mlir import ir

    if trace := notes.current():
        trace.state(UnsignedValues).lines[hash(ir.Value(value))] = users_line()
