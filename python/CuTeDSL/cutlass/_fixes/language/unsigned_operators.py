"""An unsigned value is read by its true value where it is converted, compared, shifted or divided.

The DSL emits the signed operation wherever Python has lost the sign. A pass over the traced program mends those.
"""

import functools
from collections.abc import Callable
from typing import Any

from ..traced.passes import open_a_trace, run_the_passes

__all__ = ["open_a_trace", "run_the_passes"]


def convert_bytes_to_bfloat_as_unsigned(to: Callable[..., Any]) -> Callable[..., Any]:
    """The DSL takes the way that was made for Int8."""

    @functools.wraps(to)
    def replacement(self: Any, dtype: Any, **where: Any) -> Any:
        from cutlass.base_dsl.typing import BFloat16, Float32, Uint8

        return to(to(self, Float32, **where) if self.dtype is Uint8 and dtype is BFloat16 else self, dtype, **where)

    return replacement
