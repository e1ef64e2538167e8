"""A compiled function gives 0 whatever it returns. Only 4.9.0 warns, and not of a constant.

A warning says when the value that a host function returns will not reach its caller.

A compiled function returns CUDA's status. A direct call returns what the trace did, which is only right for a value
that was known then.
"""

import warnings
from typing import Any

from cutlass_dsl_fixed.dsl import targets
from cutlass_dsl_fixed.dsl.compilation import Compilation
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.util.messages import CuteDSLFixWarning, warn


@step(targets.TRACE)
def warn_of_a_lost_value(compilation: Compilation, body: Any, result: Any) -> None:
    if result is not None and _is_lost_in_silence(result, is_compile_only=compilation.compiler is not None):
        code = body.__code__
        warn(
            f"CuTe DSL: the value that `{body.__name__}` ({code.co_filename}:{code.co_firstlineno}) returns "
            "is lost: a host function cannot return it to Python. Write it to a tensor.",
            CuteDSLFixWarning,
        )


def _is_lost_in_silence(result: Any, is_compile_only: bool) -> bool:
    from cutlass.base_dsl import dsl

    if _is_known_only_at_run_time(result):
        return not hasattr(dsl, "_holds_ir_value_payload")  # With that, the DSL has warned.
    is_the_status_of_success = type(result) is int and result == 0
    return is_compile_only and not is_the_status_of_success


def _is_known_only_at_run_time(value: Any, depth: int = 4) -> bool:
    from cutlass._mlir import ir

    if isinstance(value, ir.Value):
        return True
    if not depth or isinstance(value, type):
        return False
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    parts = value if isinstance(value, tuple | list) else members.values()
    return any(_is_known_only_at_run_time(part, depth - 1) for part in parts)


@wraps("cutlass.base_dsl.diagnostics:report_warning", since="4.9.0")
def never_raise_that_warning(warn_id: Any, *, original: Original, stacklevel: int = 2, **fields: Any) -> None:
    """Where a filter turns warnings into errors, the DSL's own would refuse the compile."""
    try:
        original(warn_id, stacklevel=stacklevel + 1, **fields)
    except Warning as warning:
        if warn_id.name != "HOST_JIT_RETURNS_STAGED":
            raise
        warnings.showwarning(warning, type(warning), fields["filename"], fields["lineno"])
