"""After a failed compile, the next call of a @cute.jit function gets its options. Options from the environment pile up
from one compile to the next.

The DSL stores the options before the block that cleans up, and changes those of `cute.compile` itself in place. With
this fix, a compile works on its own copy, which is taken away again if it fails.
"""

import copy
from collections.abc import Iterator

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.compile_lock import lock_of_this_release


@step(targets.COMPILE)
def leave_no_options_behind(compilation: Compilation) -> Iterator[None]:
    from cutlass.base_dsl.dsl import DSLSingletonMeta

    if not (isinstance(given := compilation.keywords.get("options"), str) and given):  # A text makes new options.
        compiler = compilation.compiler = copy.copy(compilation.compiler)
        compiler._compile_options = copy.deepcopy(compiler._compile_options)
    with lock_of_this_release():
        before = {dsl: dsl.compile_options for dsl in DSLSingletonMeta._instances.values()}
        try:
            yield
        except BaseException:
            for dsl, options in before.items():
                dsl.compile_options = options
            raise
