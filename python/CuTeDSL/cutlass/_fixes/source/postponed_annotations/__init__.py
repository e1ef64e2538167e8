"""Under `from __future__ import annotations`, structs are refused, and so are signatures with local names or with names
that only a type checker imports.

The DSL's structs take the annotations' text for types, and its signatures evaluate that text among the module's names
only.
"""

import contextlib
import functools
import inspect
import sys
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets

from .annotations import evaluate, local_names

UPSTREAM_REPORT = 3045


@wraps("cutlass.cute.core:struct.__init__")
@wraps("cutlass.cute.core:union.__init__")
def evaluate_the_fields(self: Any, cls: type, *, original: Original) -> None:
    original(self, _with_evaluated_fields(cls))


@wraps("cutlass.base_dsl.native_struct:native_struct")
def evaluate_a_native_structs_fields(cls: type | None = None, *, original: Original, **options: Any) -> Any:
    if cls is None:
        return functools.partial(evaluate_a_native_structs_fields, original=original, **options)
    return original(_with_evaluated_fields(cls), **options)


def _with_evaluated_fields(cls: type) -> type:
    fields = getattr(cls, "__annotations__", {})
    if any(isinstance(each, str) for each in fields.values()):
        module_globals = getattr(sys.modules.get(cls.__module__), "__dict__", None) or _running_globals(cls.__module__)
        local = local_names(fields.values(), cls.__module__) | dict(vars(cls))
        cls.__annotations__ = {name: evaluate(each, module_globals, local) for name, each in fields.items()}
    return cls


def _running_globals(module: str) -> dict[str, Any]:
    """Of a module that was loaded from a path, and never put in `sys.modules`."""
    frames = (each.frame for each in inspect.stack(0))
    return next((frame.f_globals for frame in frames if frame.f_globals.get("__name__") == module), {})


@step(targets.DECORATE)
def keep_the_local_names(function: Any) -> None:
    # Since Python 3.14 a look at the annotations evaluates them, and the DSL never looks at those of a helper.
    with contextlib.suppress(NameError):
        is_nested = "." in getattr(function, "__qualname__", "")
        if is_nested and (names := local_names(function.__annotations__.values(), function.__module__)):
            function._annotation_names = names


@wraps("cutlass.base_dsl.dsl:BaseDSL._get_signature")
def evaluate_each_annotation(self: Any, funcBody: Any, *, original: Original) -> Any:
    local = getattr(funcBody, "_annotation_names", {})
    if not local:
        with contextlib.suppress(NameError):
            return original(self, funcBody)
    signature = inspect.signature(funcBody)
    value_of = functools.partial(evaluate, module_globals=inspect.unwrap(funcBody).__globals__, local=local)
    parameters = [each.replace(annotation=value_of(each.annotation)) for each in signature.parameters.values()]
    return signature.replace(parameters=parameters, return_annotation=value_of(signature.return_annotation))
