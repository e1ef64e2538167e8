"""Where a function uses both 0.0 and -0.0, the second becomes the first.

The two are equal, so the DSL's cache of constants gives one for the other.
"""

import math
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

CHANGES_RESULTS = True


class _NegativeZero(float):
    """The cache does tell types apart."""


@wraps("cutlass._mlir_helpers.arith:const")
def keep_it_apart(value: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    if type(value) is float and value == 0 and math.copysign(1, value) < 0:
        log_change("negative-zero", "keeps -0.0 apart from 0.0")
        value = _NegativeZero(value)
    return original(value, *args, **kwargs)
