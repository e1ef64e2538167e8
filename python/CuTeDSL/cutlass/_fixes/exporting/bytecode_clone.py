"""An export spends much of its time printing the module and parsing it back.

The DSL clones the module through text, in which the GPU binary is escaped byte by byte. Bytecode carries it as it is.
"""

from typing import Any

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import Original, step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone
from cutlass_dsl_fixed.util.overrides import with_globals


@step(targets.CLONE)
def clone_through_bytecode(clone: Clone, get_export_module: Original) -> None:
    from cutlass._mlir.passmanager import PassManager

    def serialised(value: Any) -> str | bytes:
        return host_ir.bytecode(value) if value is clone.source else str(value)

    # The parser that gets the text takes bytecode too.
    clone.module = with_globals(get_export_module, str=serialised)(clone.source, clone.prefix, **clone.options)
    # Text leaves locations out. Kept, they would add debug sections to the object.
    PassManager.parse("builtin.module(strip-debuginfo)", clone.module.context).run(clone.module.operation)
