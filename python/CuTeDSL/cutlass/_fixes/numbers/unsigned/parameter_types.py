"""A `Uint32` parameter that is given a Python int is signed inside the function.

The DSL takes a Python int for signed, whatever the annotation. The parameter keeps that type. This notes it in the
trace, and the fix `unsigned-operators` then reads it by its true value.
"""

import inspect
from typing import Any

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.signature.arguments import leaves

from .signs import add_unsigned, has_unsigned_values, is_unsigned

CHANGES_RESULTS = True
NEEDS = ("unsigned-operators",)


@wraps("cutlass.base_dsl.dsl:BaseDSL.generate_execution_arguments")
def note_the_parameters(
    self: Any, args: Any, kwonlyargs: Any, fop: Any, sig: inspect.Signature, *, original: Original
) -> Any:
    from cutlass import Integer

    positional, keywords = traced = original(self, args, kwonlyargs, fop, sig)
    if notes.current():
        for name, argument in (*zip(sig.parameters, positional, strict=False), *keywords.items()):
            for leaf, annotation in leaves(argument, sig.parameters[name].annotation):
                if isinstance(leaf, Integer) and not isinstance(leaf.value, int):
                    _note(leaf, annotation)
    return traced


def _note(scalar: Any, annotation: Any) -> None:
    is_declared = getattr(annotation, "is_abstract", True) is False and annotation.width == scalar.dtype.width
    if is_unsigned(scalar.dtype):
        add_unsigned(Note.UNSIGNED_PARAMETER, scalar.value)
    elif is_declared and is_unsigned(annotation):
        add_unsigned(Note.MISREAD_PARAMETER, scalar.value)
    elif is_declared and has_unsigned_values():
        notes.add(Note.SIGNED_PARAMETER, scalar.value)
