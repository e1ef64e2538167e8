"""Counts the runs of the compiler's passes, which is how a scenario tells a hit from a miss."""

from cutlass.cutlass_dsl import CuTeDSL

from cutlass_dsl_fixed.util.overrides import AttributeOverride

pipelines = []
_compiler = CuTeDSL._get_dsl().compiler_provider
_real = _compiler.passmanager.PassManager


def _parse(pipeline):
    passes = _real.parse(pipeline)
    return AttributeOverride(passes, run=lambda operation: (pipelines.append(pipeline), passes.run(operation)))


_compiler.passmanager = AttributeOverride(_compiler.passmanager, PassManager=AttributeOverride(_real, parse=_parse))
