"""An exported object dies with SIGILL on a machine older than the one that built it.

Both export paths default to the build machine's CPU. This builds host code for the architecture's baseline.
"""

import os

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone, PendingExport
from cutlass_dsl_fixed.util.overrides import AttributeOverride

NEEDS = ("half-casts",)

_BASELINES = {"x86_64": "x86-64", "aarch64": "generic"}


@step(targets.DUMP)
def target_the_baseline_cpu(export: PendingExport) -> None:
    """The plain path. A `--host-target` of the user's wins."""
    machine, chosen = os.uname().machine, export.compiled.host_target
    if machine in _BASELINES and not chosen.triple:
        baseline = f"llvm -mtriple={machine}-unknown-linux-gnu -mcpu={_BASELINES[machine]}"
        export.compiled = AttributeOverride(export.compiled, host_target=type(chosen)(baseline))


@step(targets.CLONE)
def mark_functions_for_the_baseline_cpu(clone: Clone) -> None:
    """The TVM-FFI path, which takes no target. A `host_cpu` of the user's is set after this, and so wins."""
    from cutlass._mlir import ir

    cpu, context = _BASELINES.get(os.uname().machine), clone.module.context
    if cpu and clone.is_for_tvm_ffi:
        no_features = ir.Attribute.parse("#llvm.target_features<[]>", context)
        for function in host_ir.functions(clone.module).values():
            function.attributes["target_cpu"] = ir.StringAttr.get(cpu, context)
            function.attributes["target_features"] = no_features
