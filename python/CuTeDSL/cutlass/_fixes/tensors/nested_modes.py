"""`is_major` fails for a nested mode such as `[0, 1]`, which its signature allows."""

from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps


@wraps("cutlass.cute.core:is_major")
def follow_the_path(mode: Any, stride: Any, *, original: Original, **where: Any) -> Any:
    if not isinstance(mode, list | tuple):
        return original(mode, stride, **where)
    from cutlass.cute.core import get

    return original(0, (get(stride, mode=list(mode), **where),), **where)
