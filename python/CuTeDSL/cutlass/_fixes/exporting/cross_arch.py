"""export_to_c and dump_to_object fail with 'JIT session error: Symbols not found'.

An object dump resolves the object's symbols in this process, so the runtime must be loaded. Building a JIT engine loads
it as a side effect, and none is built for another machine's arch. This loads it before the dump.
"""

import ctypes

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import PendingExport

IS_ESSENTIAL = True
UPSTREAM_REPORT = 3680


@step(targets.DUMP, until="4.8.1")
def load_the_runtime_first(export: PendingExport) -> None:
    if (provider := export.compiled.export_provider) is not None:
        for library in provider.dsl._get_dsl().get_shared_libs():
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
