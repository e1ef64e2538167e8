"""Noting the casts that a program writes, while it is traced. One between types of equal width emits no operation.

Every scalar, a launch's too, passes through these methods. So they are replaced only from the first unsigned value
of a trace to the end of that trace.
"""

import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from . import notes
from .notes import Note


def is_unsigned(dtype: Any) -> bool:
    return getattr(dtype, "signed", True) is False


def is_the_dsls(frame: FrameType) -> bool:
    return bool(frame.f_globals.get("__name__", "").partition(".")[0] == "cutlass")


def note_unsigned(kind: Note, value: Any) -> Any:
    """As `notes.add`, for a value from which the knowledge of a sign starts."""
    trace = notes.current()
    assert trace is not None
    if not trace.is_watching_casts:
        trace.is_watching_casts = True
        _watch(trace)
    return notes.add(kind, value)


def _watch(trace: notes.Trace) -> None:
    from cutlass._mlir import ir
    from cutlass._mlir_helpers.arith import ArithValue
    from cutlass.base_dsl.typing import BFloat16, Int8, Integer, Numeric
    from cutlass.cute.tensor import TensorSSA, _Tensor

    from .program import counting_loop, producer_name
    from .unsigned_memory import LOADS
    from .unsigned_ranges import PASSING_ON
    from .unsigned_reads import SIGNED_OPERATIONS

    # The DSL looks at what made some other values, such as an extent, to learn what divides them.
    may_be_unsigned = {"", "scf.if", "scf.for", "scf.while", notes.OPERATION, *LOADS, *PASSING_ON}

    def replace(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
        original = vars(owner)[name]
        function: Any = original.fget if isinstance(original, property) else original
        method = functools.wraps(function)(wrapper(function))
        setattr(owner, name, original.getter(method) if isinstance(original, property) else method)
        trace.at_end.callback(setattr, owner, name, original)

    def is_written_by_the_program(depth: int) -> bool:
        return notes.current() is trace and not is_the_dsls(sys._getframe(depth + 1))

    def cast(value: Any, dtype: Any) -> Any:
        if not (issubclass(dtype, Integer) and dtype.width > 1 and producer_name(value) in may_be_unsigned):
            return value
        return notes.through(Note.CAST_TO_SIGNED if dtype.signed else Note.CAST_TO_UNSIGNED, value)

    def note_a_constructor(initialise: Callable[..., None]) -> Callable[..., None]:
        def __init__(self: Any, value: Any, **where: Any) -> None:
            is_cast = type(value) is ArithValue and is_written_by_the_program(2)  # Through Integer.__init__.
            initialise(self, cast(value, type(self)) if is_cast else value, **where)

        return __init__

    def note_a_scalars_cast(convert: Callable[..., Any]) -> Callable[..., Any]:
        def to(self: Any, dtype: Any, **where: Any) -> Any:
            result = convert(self, dtype, **where)
            if isinstance(result, Integer) and type(result.value) is ArithValue and is_written_by_the_program(1):
                return dtype(cast(result.value, dtype))
            return result

        return to

    def note_a_vectors_cast(convert: Callable[..., Any]) -> Callable[..., Any]:
        def to(self: Any, dtype: Any, *args: Any, **kwargs: Any) -> Any:
            result = convert(self, dtype, *args, **kwargs)
            if self.dtype is Int8 and dtype is BFloat16 and notes.current() is trace:
                value = notes.add(Note.BYTES_AS_BFLOAT, result, self).result
                note_the_line(value)
            elif dtype is ir.Value or not is_written_by_the_program(1) or (value := cast(result, dtype)) is result:
                return result
            return TensorSSA(value, result.shape, dtype)

        return to

    def note_a_question(element_type: Callable[..., Any]) -> Callable[..., Any]:
        def get(self: Any) -> Any:
            dtype = element_type(self)
            if getattr(dtype, "signed", False) and is_written_by_the_program(1):
                notes.add(Note.TYPE_ASKED, self.value)
            return dtype

        return get

    def note_the_line(value: Any) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and is_the_dsls(frame):
            frame = frame.f_back
        if frame:
            trace.lines.setdefault(hash(ir.Value(value)), (frame.f_code.co_filename, frame.f_lineno))

    def note_signed_operations(initialise: Callable[..., None]) -> Callable[..., None]:
        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            initialise(self, *args, **kwargs)
            if notes.current() is trace and (producer_name(self) in SIGNED_OPERATIONS or counting_loop(self)):
                note_the_line(self)

        return __init__

    replace(Numeric, "__init__", note_a_constructor)
    replace(Numeric, "to", note_a_scalars_cast)
    replace(Numeric, "bitcast", note_a_scalars_cast)
    replace(TensorSSA, "to", note_a_vectors_cast)
    replace(_Tensor, "element_type", note_a_question)
    replace(ArithValue, "__init__", note_signed_operations)
