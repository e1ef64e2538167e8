"""What other threads print during a compile is held back, and lost if the compile fails.

While the compiler runs, the DSL swaps sys.stdout and sys.stderr for buffers. This puts the program's own back.
"""

import sys
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream import compilation


@wraps("cutlass.base_dsl.dsl:BaseDSL.compile_and_jit")
def remember_the_programs_streams(*args: Any, original: Original, **kwargs: Any) -> Any:
    """For the DSL's method, which makes the swap."""
    with compilation.set_current(record := compilation.current() or compilation.Compilation()):
        record.streams = sys.stdout, sys.stderr
        try:
            return original(*args, **kwargs)
        finally:
            record.streams = None


@wraps("cutlass.base_dsl.compiler:Compiler.compile_and_jit")
def restore_the_programs_streams(*args: Any, original: Original, **kwargs: Any) -> Any:
    """For the compiler's method, which is called right after the swap."""
    if (record := compilation.current()) and record.streams:
        sys.stdout, sys.stderr = record.streams
    return original(*args, **kwargs)
