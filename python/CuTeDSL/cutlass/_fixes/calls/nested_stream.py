"""With TVM-FFI, a function that takes the environment's stream is refused if its only tensors are inside tuples.

The DSL's search for a tensor that names the device looks only at the top level of the arguments.
"""

from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps

UPSTREAM_REPORT = 3444


@wraps(
    "cutlass.base_dsl.tvm_ffi_builder.tvm_ffi_builder:TVMFFIFunctionBuilder.find_env_stream",
    until="4.7.0",
    but=["4.6.3"],
)
def look_inside_tuples(self: Any, params: list[Any], *, original: Original) -> Any:
    from cutlass.base_dsl.tvm_ffi_builder.spec import EnvStream

    # Once a tensor is found, each call asks for the stream, whether or not a parameter takes it.
    is_wanted = any(isinstance(param, EnvStream) for param in params)
    return original(self, [*params, *_nested_in(params)] if is_wanted else params)


def _nested_in(params: list[Any]) -> Iterator[Any]:
    from cutlass.base_dsl.tvm_ffi_builder.spec import TupleParam

    for param in params:
        if isinstance(param, TupleParam):
            yield from param.params
            yield from _nested_in(param.params)
