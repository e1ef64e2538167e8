from ..releases import since
from .rows import COMPILER, DSL, Fix, Target

_PACKAGES_THAT_TRACE = ("", ".utils", ".utils.gemm", ".pipeline", ".cute.experimental", ".cute.experimental.iket")
_EXPERIMENTAL = ("", ".cuda", ".primitives", ".task_scheduling")

ROWS = (
    Fix(
        "compile-cache",
        "cache",
        (
            Target(COMPILER, "CompileCallable._compile", "choose_the_cache_for_this_compile"),
            Target(DSL, "BaseDSL.run_preprocessor", "defer_the_preprocessor"),
            Target(DSL, "BaseDSL.generate_original_ir", "skip_a_known_trace"),
            Target(COMPILER, "Compiler.compile", "replace_the_passes_with_a_cached_result"),
            Target(COMPILER, "Compiler.jit", "load_cached_host_code"),
            Target("cutlass.cutlass_dsl.tvm_ffi_provider", "", "cache_the_objects_of_tvm_ffi"),
            *(Target(f"cutlass{name}", "", "note_what_the_dsl_defines") for name in _PACKAGES_THAT_TRACE),
            *(
                Target(f"cutlass.experimental{name}", "", "note_what_the_dsl_defines", since("4.7.0"))
                for name in _EXPERIMENTAL
            ),
        ),
        bug=3398,
        outside=("half-casts",),  # So that a stored TVM-FFI module has its routines, and a direct hit skips the search.
    ),
)
