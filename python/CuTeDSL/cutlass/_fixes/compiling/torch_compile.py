"""Under torch.compile, from_dlpack fails with 'Cannot access data pointer of Tensor (e.g. FakeTensor...)'.

Dynamo traces into it, and asks a fake tensor for its memory. With this fix the graph breaks there, and from_dlpack gets
the real tensor.
"""

import sys
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps


@wraps("cutlass.cute.runtime:from_dlpack")
def run_outside_the_graph(*args: Any, original: Original, **kwargs: Any) -> Any:
    if "torch._dynamo" in sys.modules and (compiler := sys.modules["torch"].compiler).is_dynamo_compiling():
        return compiler.disable(original)(*args, **kwargs)
    return original(*args, **kwargs)
