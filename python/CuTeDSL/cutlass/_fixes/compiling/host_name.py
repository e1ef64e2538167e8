"""The same program compiles to other bytes, and misses every cache, when an example argument or the address of a stream
differs.

The DSL writes the examples' values into the host function's name. This leaves them out. The same code names GPU kernels
and device functions; profilers and linkers know those names, so they stay.
"""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.signature.example_values import without_example_values
from cutlass_dsl_fixed.upstream.ownership import is_the_dsls_class

UPSTREAM_REPORT = 2763


@wraps("cutlass.base_dsl.dsl:BaseDSL.mangle_name")
def leave_example_values_out(self: Any, function_name: str, args: Any, sig: Any, *, original: Original) -> str:
    from cutlass._mlir import ir
    from cutlass.base_dsl.compiler import RDC

    if ir.Context.current is None and not self.compile_options.options[RDC].value:
        args = without_example_values(getattr(self, "funcBody", None), args, sig, _named)
    return original(self, function_name, args, sig)


def _named(part: Any, is_an_example: bool) -> Any:
    """The DSL's own tensors and pointers print their types, and an address that it drops."""
    if is_an_example:
        return ""
    return part if is_the_dsls_class(type(part)) or isinstance(part, type | str | None) else type(part).__name__
