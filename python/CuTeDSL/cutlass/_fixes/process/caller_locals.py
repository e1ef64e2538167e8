"""@cute.kernel, and so `import cutlass.cute`, keep their caller's locals alive, which are often GPU tensors.

The decorators store their own frame in a local, which makes a cycle that holds every frame up the stack. A decorator
with arguments also stores the caller's frame.
"""

import inspect
import sys
from types import FrameType, SimpleNamespace
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.frames import caller
from cutlass_dsl_fixed.util.overrides import AttributeOverride, with_globals

UPSTREAM_REPORT = 3421


@wraps("cutlass.base_dsl.dsl:BaseDSL.jit", until="4.7.1")
@wraps("cutlass.base_dsl.dsl:BaseDSL.kernel", until="4.7.1")
@wraps("cutlass.cutlass_dsl.cutlass:CuTeDSL.jit", until="4.7.1")
@wraps("cutlass.cutlass_dsl.cutlass:CuTeDSL.kernel", until="4.7.1")
@wraps("cutlass.cutlass_dsl.cutlass:CuteExperimentalDSL.kernel", until="4.7.1")
def let_go_of_the_callers_frame(cls: type, *args: Any, original: Original, **kwargs: Any) -> Any:
    if len(args) == 1 and callable(args[0]):
        return _decorate(original, cls, args[0], kwargs, caller())
    return lambda function: _decorate(original, cls, function, kwargs, sys._getframe(1))


def _decorate(decorator: Original, cls: type, function: Any, options: dict[str, Any], user: FrameType) -> Any:
    own_frame = SimpleNamespace(f_back=user)
    without_a_cycle = with_globals(decorator, inspect=AttributeOverride(inspect, currentframe=lambda: own_frame))
    return without_a_cycle(cls, function, **options)
