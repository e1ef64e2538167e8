from ..releases import since, until
from .rows import COMPILER, DSL, EXECUTOR, Fix, Target

_CACHE_HELPERS = "cutlass.base_dsl.cache_helpers"
_CUTE = "cutlass.cutlass_dsl.cutlass"
_DECORATORS = (
    (DSL, "BaseDSL.jit"),
    (DSL, "BaseDSL.kernel"),
    (_CUTE, "CuTeDSL.jit"),
    (_CUTE, "CuTeDSL.kernel"),
    (_CUTE, "CuteExperimentalDSL.kernel"),
)

ROWS = (
    Fix(
        "argv",
        "process",
        (
            Target(DSL, "BaseDSL.diagnostic", "parse_only_the_diagnostic_flag", until("4.7.1")),
            Target(DSL, "_get_diagnostic_arg_parser", "limit_the_parser_to_the_diagnostic_flag", since("4.8.0")),
        ),
        is_innermost=True,
    ),
    Fix(
        "signals",
        "process",
        (Target(EXECUTOR, "JitCompiledFunction.dump_to_object", "restore_signal_handlers"),),
    ),
    Fix(
        "threads",
        "process",
        (
            Target(COMPILER, "CompileCallable._compile", "hold_the_compile_lock", until("4.8.1")),
            Target(DSL, "BaseDSL._func", "hold_the_compile_lock", until("4.8.1")),
            Target(DSL, "BaseDSL._preprocess_and_replace_code", "hold_the_compile_lock", until("4.8.1")),
        ),
        outside=("option-leaks",),
    ),
    Fix(
        "streams",
        "process",
        (
            Target(DSL, "BaseDSL.compile_and_jit", "remember_the_programs_streams"),
            Target(COMPILER, "Compiler.compile_and_jit", "restore_the_programs_streams"),
        ),
    ),
    Fix(
        "cache-folder",
        "process",
        (
            Target(_CACHE_HELPERS, "get_default_generated_ir_path", "tolerate_a_missing_temp_folder"),
            Target(_CACHE_HELPERS, "dump_cache_to_path", "skip_an_unwritable_folder"),
        ),
    ),
    Fix(
        "dropped-compiles",
        "process",
        (
            Target("cutlass._mlir_helpers.lru_cache_ir", "lru_cache_ir", "keep_track_of_the_caches"),
            Target(DSL, "BaseDSL.post_compilation_cleanup", "empty_the_caches"),
            Target(
                "cutlass.base_dsl.pyir_state",
                "_pyir_note_preprocessed_code",
                "hold_preprocessed_code_weakly",
                since("4.9.0"),
            ),
        ),
    ),
    Fix(
        "caller-locals",
        "process",
        tuple(Target(*place, "let_go_of_the_callers_frame", until("4.7.1")) for place in _DECORATORS),
        bug=3421,
        is_innermost=True,
    ),
    Fix("fork", "process", (Target(DSL, "BaseDSL.__init__", "make_forks_wait"),), needs=("threads",)),
    Fix("pickled-errors", "process", (Target(DSL, "BaseDSL.__init__", "make_errors_pickle"),)),
    Fix(
        "module-path",
        "process",
        (Target(COMPILER, "Compiler.__init__", "take_the_folder_off_the_path", until("4.8.0")),),
    ),
    Fix(
        "excepthook",
        "process",
        (Target("cutlass.base_dsl.common", "_dsl_excepthook", "defer_to_the_programs_hook"),),
        bug=3413,
    ),
    Fix("import-time", "process", (Target("cutlass", "", "pause_the_collector"),), outside=("compile-cache",)),
)
