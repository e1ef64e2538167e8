"""With TVM-FFI, a tensor inside a tuple tells the device whose stream the environment should give."""

import functools
from collections.abc import Callable, Iterator
from typing import Any


def look_inside_tuples(find_env_stream: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(find_env_stream)
    def replacement(self: Any, params: list[Any]) -> Any:
        from cutlass.base_dsl.tvm_ffi_builder.spec import EnvStream

        # Once a tensor is found, each call asks for the stream, whether or not a parameter takes it.
        is_wanted = any(isinstance(param, EnvStream) for param in params)
        return find_env_stream(self, [*params, *_nested_in(params)] if is_wanted else params)

    return replacement


def _nested_in(params: list[Any]) -> Iterator[Any]:
    from cutlass.base_dsl.tvm_ffi_builder.spec import TupleParam

    for param in params:
        if isinstance(param, TupleParam):
            yield from param.params
            yield from _nested_in(param.params)
