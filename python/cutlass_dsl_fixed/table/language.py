from ..releases import since, until
from .rows import DSL, EXECUTOR, Fix, Target

_ARITH = "cutlass._mlir_helpers.arith"
_CORE = "cutlass.cute.core"
_CUTLASS = "cutlass.cutlass_dsl.cutlass"
_PREPROCESSOR = "cutlass.base_dsl.ast_preprocessor"
_TENSOR = "cutlass.cute.tensor"
_TYPING = "cutlass.base_dsl.typing"
_TRANSFORM = "DSLPreprocessor.transform_function"


def _changes_results(name: str, *targets: Target, needs: tuple[str, ...] = (), bug: int | None = None) -> Fix:
    return Fix(name, "language", targets, bug=bug, needs=needs, changes_results=True)


ROWS = (
    _changes_results(
        "bool-operands",
        Target(
            _PREPROCESSOR, "DSLPreprocessor.visit_BoolOp", "evaluate_each_operand_once", until("4.8.1"), "self, node"
        ),
    ),
    _changes_results(
        "scalar-arguments",
        *(
            Target(EXECUTOR, f"ExecutionArgs.{name}", "settle_the_conversions", releases, "self, args, kwargs")
            for name, releases in (
                ("record_pointer_arg_specs_from_compile_args", until("4.7.1")),
                ("record_arg_specs_from_compile_args", since("4.8.0")),
            )
        ),
        Target(
            DSL, "BaseDSL._prepare_compilation", "refuse_what_a_direct_call_would_lose", takes="self, funcBody, ..."
        ),
    ),
    _changes_results(
        "bfloat-arguments",
        Target(_TYPING, "BFloat16.__c_pointers__", "round_a_plain_argument", takes="self"),
        Target(
            "cutlass.base_dsl.tvm_ffi_builder.mlir_builder",
            "MLIRBuilder.fptrunc",
            "round_a_tvm_ffi_argument",
            takes="self, value, res_type",
        ),
    ),
    Fix(
        "integer-reduce",
        "language",
        (Target(_TENSOR, "TensorSSA.reduce", "compare_integers_as_integers", takes="self, op, ..."),),
        is_innermost=True,
        changes_results=True,
    ),
    _changes_results(
        "vector-operators",
        Target(_CUTLASS, "_minmax", "use_every_argument", takes="op, ..."),
        Target(_TENSOR, "TensorSSA.to", "compare_with_zero_for_a_boolean", takes="self, dtype, ..."),
    ),
    _changes_results(
        "bare-values",
        Target(_CUTLASS, "not_", "negate_the_truth_value", until("4.8.1"), "lhs, ..."),
    ),
    _changes_results(
        "tuple-order", Target(_CUTLASS, "_lte_gte", "stop_at_the_first_difference", until("4.7.1"), "lhs, rhs, op")
    ),
    _changes_results("negative-zero", Target(_ARITH, "const", "keep_it_apart", takes="value, ...")),
    Fix(
        "lost-return",
        "language",
        (
            Target(DSL, "BaseDSL._prepare_compilation", "note_the_kind_of_call", takes="self, funcBody, ..."),
            Target(DSL, "BaseDSL.generate_original_ir", "warn_of_a_lost_value", takes="self, ir, func, funcBody, ..."),
            Target(
                "cutlass.base_dsl.diagnostics",
                "report_warning",
                "never_raise_that_warning",
                since("4.9.0"),
                takes="warn_id, ..., stacklevel, filename, lineno",
            ),
        ),
    ),
    _changes_results(
        "edited-source",
        Target(DSL, "BaseDSL.jit_runner", "keep_the_source", takes="..."),
        Target(
            _PREPROCESSOR, "DSLPreprocessor.transform", "read_the_kept_source", takes="self, original_function, ..."
        ),
        bug=3395,
    ),
    Fix(
        "postponed-annotations",
        "language",
        (
            Target(_CORE, "struct.__init__", "evaluate_the_fields", takes="self, cls"),
            Target(_CORE, "union.__init__", "evaluate_the_fields", takes="self, cls"),
            Target(
                "cutlass.base_dsl.native_struct", "native_struct", "evaluate_a_native_structs_fields", takes="cls, ..."
            ),
            Target(DSL, "BaseDSL.jit_runner", "keep_the_local_names", takes="..."),
            Target(DSL, "BaseDSL._get_signature", "evaluate_each_annotation", takes="self, funcBody"),
        ),
        bug=3045,
    ),
    Fix(
        "unindented-lines",
        "language",
        (Target(_PREPROCESSOR, _TRANSFORM, "parse_indented_source", takes="..."),),
        is_innermost=True,
    ),
    Fix(
        "decorator-names",
        "language",
        (Target(_PREPROCESSOR, _TRANSFORM, "accept_any_spelling", takes="self, func_name, function_pointer"),),
    ),
    Fix(
        "nested-stream",
        "language",
        (
            Target(
                "cutlass.base_dsl.tvm_ffi_builder.tvm_ffi_builder",
                "TVMFFIFunctionBuilder.find_env_stream",
                "look_inside_tuples",
                (*until("4.6.2"), "4.7.0"),
                takes="self, params",
            ),
        ),
        bug=3444,
    ),
    Fix(
        "tuple-constants",
        "language",
        (
            Target(
                _CUTLASS,
                "CutlassBaseDSL._generate_execution_arguments_for_known_types",
                "keep_a_named_tuples_numbers_constant",
                takes="self, arg, arg_spec, arg_name, i, fop_args, iv_block_args",
            ),
        ),
    ),
)
