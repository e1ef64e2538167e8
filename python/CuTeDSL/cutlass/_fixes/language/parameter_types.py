"""A parameter that is annotated as unsigned is read as unsigned, whatever was passed for it.

The DSL takes a Python int for signed. The parameter keeps that type, and is noted for the pass of `unsigned-operators`.
"""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator
from typing import Any

from ..traced import notes
from ..traced.casts import is_unsigned, note_unsigned
from ..traced.notes import Note


def note_the_parameters(generate: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(generate)
    def replacement(self: Any, args: Any, kwonlyargs: Any, fop: Any, sig: inspect.Signature) -> Any:
        positional, keywords = traced = generate(self, args, kwonlyargs, fop, sig)
        if notes.current():
            for name, argument in (*zip(sig.parameters, positional, strict=False), *keywords.items()):
                for scalar, annotation in _integers_in(argument, sig.parameters[name].annotation):
                    _note(scalar, annotation)
        return traced

    return replacement


def _note(scalar: Any, annotation: Any) -> None:
    trace = notes.current()
    is_declared = getattr(annotation, "is_abstract", True) is False and annotation.width == scalar.dtype.width
    if is_unsigned(scalar.dtype):
        note_unsigned(Note.UNSIGNED_PARAMETER, scalar.value)
    elif is_declared and is_unsigned(annotation):
        note_unsigned(Note.MISREAD_PARAMETER, scalar.value)
    elif is_declared and trace and trace.is_watching_casts:
        notes.add(Note.SIGNED_PARAMETER, scalar.value)


def _integers_in(argument: Any, annotation: Any) -> Iterator[tuple[Any, Any]]:
    """Each run-time integer, with its own annotation."""
    import cutlass

    if isinstance(annotation, str):  # A field's, under `from __future__ import annotations`.
        annotation = vars(cutlass).get(annotation.rpartition(".")[2])
    if typing.get_origin(annotation) is typing.Annotated:
        annotation = typing.get_args(annotation)[0]
    if isinstance(argument, cutlass.Integer):
        if not isinstance(argument.value, int):
            yield argument, annotation
    elif isinstance(argument, tuple | list):
        kinds = typing.get_args(annotation)
        if hasattr(argument, "_fields"):
            declared = getattr(type(argument), "__annotations__", {})
            kinds = tuple(getattr(each := declared.get(name), "__forward_arg__", each) for name in argument._fields)
        elif Ellipsis in kinds or isinstance(argument, list):
            kinds = kinds[:1] * len(argument)
        for item, kind in zip(argument, kinds if len(kinds) == len(argument) else [None] * len(argument), strict=True):
            yield from _integers_in(item, kind)
    elif dataclasses.is_dataclass(argument) and not isinstance(argument, type):
        for field in dataclasses.fields(argument):
            yield from _integers_in(getattr(argument, field.name, None), field.type)
