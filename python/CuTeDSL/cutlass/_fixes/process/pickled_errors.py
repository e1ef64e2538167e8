"""A worker's CUDA error breaks a ProcessPoolExecutor and hangs a Pool, where it should reach the parent.

The constructors of the DSL's errors do not take their `args` back, so they cannot be unpickled. This pickles them by
their text and attributes.
"""

import copyreg
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from cutlass_dsl_fixed.overlay import on_import


@on_import("cutlass")
def make_errors_pickle(package: ModuleType) -> Iterator[None]:
    yield
    from cutlass._mlir import ir
    from cutlass.base_dsl.ast_helpers import DSLOptimizationWarning
    from cutlass.base_dsl.common import DSLBaseError, DSLWarning

    for kind in (DSLBaseError, DSLWarning, DSLOptimizationWarning):
        kind.__reduce__ = _reduce
    ir.MLIRError.__reduce__ = lambda error: (_mlir_error, (str(error),))


def _reduce(error: BaseException) -> tuple[Any, ...]:
    attributes = {name: _portable(value) for name, value in vars(error).items()}
    return copyreg.__newobj__, (type(error), *map(_portable, error.args)), attributes  # type: ignore[attr-defined]


def _portable(value: Any) -> Any:
    """An IR value or another library's error may not survive the trip, and its text does."""
    import pickle

    try:
        pickle.loads(pickle.dumps(value))
    except Exception:
        return RuntimeError(str(value)) if isinstance(value, BaseException) else str(value)
    return value


def _mlir_error(text: str) -> BaseException:
    """Its diagnostics belong to a context, and on some releases its class has no name to import it by."""
    from cutlass._mlir import ir

    error: BaseException = ir.MLIRError.__new__(ir.MLIRError, text)
    vars(error).update(message=text, error_diagnostics=[], _message=text, _error_diagnostics=[])
    return error
