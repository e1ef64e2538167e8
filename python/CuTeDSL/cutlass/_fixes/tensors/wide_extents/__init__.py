"""A 64-bit extent of 5,000,000,000 reads as 705,032,704 from `shape`, and `cute.size` of 65536 x 65537 is 65536.

The native code that unpacks a shape casts each extent to Int32, and multiplies 32-bit extents in 32 bits. The types
stay, and this notes each cut and product in the trace. A pass then makes an extent exact where the program widens it.
For every other use it adds a check, which refuses the call if the number does not fit.
"""

from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.fix_log import remember_the_line

if TYPE_CHECKING:
    from cutlass_dsl_fixed.ir.program import Program

CHANGES_RESULTS = True

# The status that a checked host function returns. CUDA's own end at 10000, and stored objects hold this one.
DOES_NOT_FIT = 20032


@wraps("cutlass.cute.core:_unpack_x_tuple")
def note_each_cut(t: Any, *, original: Original, **where: Any) -> Any:
    """Here, since in the IR such a cut looks like an `Int32(...)` that the program wrote."""
    unpacked = original(t, **where)
    if type(unpacked) is not int and (numbers := _run_time_numbers_in(unpacked)) and notes.current():
        for each in filter(_is_a_cut, numbers):
            remember_the_line(notes.add(Note.CUT, each))
        if getattr(getattr(t, "owner", None), "name", "") in ("cute.size", "cute.tuple.product"):
            from .products import can_wrap

            if can_wrap(t):
                remember_the_line(notes.add(Note.PRODUCT, t))
    return unpacked


def _run_time_numbers_in(item: Any) -> list[Any]:
    if type(item) is tuple:
        return [number for each in item if type(each) is not int for number in _run_time_numbers_in(each)]
    if type(item).__name__ == "ScaledBasis":
        return _run_time_numbers_in(item.value)
    return [] if item is None or type(item) is int else [getattr(item, "value", item)]


def _is_a_cut(value: Any) -> bool:
    return getattr(getattr(value, "owner", None), "name", "") == "arith.trunci"


@wraps("cutlass._mlir_helpers.arith:int_to_int")
def note_a_cast_to_unsigned(a: Any, dst_elem_type: Any, *, original: Original, **where: Any) -> Any:
    result = original(a, dst_elem_type, **where)
    if result is a and not dst_elem_type.signed and (trace := notes.current()):
        is_cut = Note.CUT in trace.kinds and _is_a_cut(a)
        if is_cut or (Note.PRODUCT in trace.kinds and getattr(a.owner, "name", "") == "cute.get_scalars"):
            return notes.through(Note.CUT_AS_UNSIGNED, a)
    return result


@step(targets.FINISH_TRACE)
def restore_or_check_each_cut(program: "Program") -> None:
    if Note.CUT in program.notes or Note.PRODUCT in program.notes:
        from .extents import restore_or_check

        restore_or_check(program, DOES_NOT_FIT)


@wraps("cutlass.base_dsl.common:DSLCudaRuntimeError.__init__")
def put_the_status_in_words(
    self: Any, error_code: int, error_name: Any, *args: Any, original: Original, **kwargs: Any
) -> None:
    from cutlass.base_dsl.common import DSLBaseError

    if error_code != DOES_NOT_FIT:
        original(self, error_code, error_name, *args, **kwargs)
        return
    self._error_code, self._error_name = error_code, error_name
    DSLBaseError.__init__(
        self,
        "An extent of this call, or a size that is the product of its extents, does not fit in 32 bits, and the "
        "function uses it as an Int32.",
        error_code=error_code,
        suggestion="Write Int64(t.shape[0]) where the extent is read, and compute with that. For a size, multiply "
        "those: Int64(t.shape[0]) * t.shape[1].",
    )
