from ..releases import until
from .rows import DSL, Fix, Target

_ARITH = "cutlass._mlir_helpers.arith"
_CONTROL_FLOW = "cutlass.cutlass_dsl.cutlass_ast_decorators"
_CORE = "cutlass.cute.core"
_CUTLASS = "cutlass.cutlass_dsl.cutlass"
_PREPROCESSOR = "cutlass.base_dsl.ast_preprocessor"
_TENSOR = "cutlass.cute.tensor"
_TYPING = "cutlass.base_dsl.typing"
_REBUILD = "__new_from_mlir_values__"


def _changes_results(name: str, *targets: Target, needs: tuple[str, ...] = (), bug: int | None = None) -> Fix:
    return Fix(name, "language", targets, bug=bug, needs=needs, changes_results=True)


ROWS = (
    Fix(
        "mixed-types",
        "language",
        (
            Target(
                _CONTROL_FLOW,
                "ScfGenerator.scf_execute_dynamic",
                "join_the_variables",
                takes="self, op_type_name, mix_iter_args, full_write_args_count, mix_iter_arg_names, create_op_func, "
                "region_builders, ...",
            ),
            Target(
                _CONTROL_FLOW,
                "_ifexp_execute_dynamic",
                "join_the_arms",
                takes="pred, block_args, then_block, else_block, ...",
            ),
            Target(_TYPING, "_binary_op_type_promote", "promote_as_an_int32_would", takes="a, b, ..."),
            Target(_TYPING, "_binary_op", "compare_by_value", takes="op, ..."),
            Target(_CUTLASS, "_minmax", "find_an_extreme_by_value", takes="op, ..."),
            Target(_TENSOR, "_Tensor._cvt_to_dest", "narrow_what_is_stored", takes="self, data, ..."),
            Target(_CUTLASS, "select_", "select_a_widened_scalar", takes="cond, if_value, else_value"),
            Target(_TENSOR, "where", "select_in_one_type", takes="cond, x, y, ..."),
            Target(_CORE, "local_partition", "narrow_the_index", takes="target, tiler, index, ..."),
            Target("cutlass.cute.arch.nvvm_wrappers", "_atomic", "narrow_an_atomics_operand", takes="ptr, val, ..."),
        ),
    ),
    _changes_results(
        "parameter-types",
        Target(
            _CUTLASS,
            "CutlassBaseDSL._generate_execution_arguments_for_known_types",
            "follow_the_annotation",
            takes="self, arg, arg_spec, arg_name, i, fop_args, iv_block_args",
        ),
        needs=("mixed-types",),
    ),
    _changes_results(
        "unsigned-tensors",
        Target(_TENSOR, "_Tensor.__init__", "inherit_the_sign", takes="self, value, dtype, ..."),
        Target(_TENSOR, "_Tensor.__getitem__", "mark_the_elements", takes="self, ..."),
        Target(_CORE, "_Pointer.__init__", "inherit_the_sign", takes="self, value, dtype, ..."),
        Target(_CORE, f"_Pointer.{_REBUILD}", "keep_the_pointers_sign", takes="self, ..."),
        Target(_CORE, "_Pointer.align", "keep_the_pointers_sign", takes="self, ..."),
        Target(_CORE, f"struct._ScalarData.{_REBUILD}", "keep_the_pointers_sign", takes="self, ..."),
        Target("cutlass.cute.runtime", f"_Pointer.{_REBUILD}", "keep_the_pointers_sign", takes="self, ..."),
        Target(_CORE, "make_ptr", "note_the_new_pointers_sign", takes="dtype, ..."),
        Target(_CORE, "recast_ptr", "recast_to_the_sign_asked_for", takes="ptr, swizzle_, dtype, ..."),
        needs=("mixed-types",),
        bug=3212,
    ),
    _changes_results(
        "unsigned-operators",
        Target(_TYPING, "_binary_op", "extend_scalars_by_their_sign", takes="op, ..."),
        Target(_TYPING, "Numeric.__abs__", "leave_an_unsigned_value", takes="self, ..."),
        *(Target(_ARITH, name, "give_a_constant_the_sign", takes="lhs, rhs, ...") for name in ("_min", "_max")),
        Target("cutlass._mlir_helpers.math", "abs", "leave_an_unsigned_value", takes="x, ..."),
        Target(_TENSOR, "TensorSSA._apply_op", "extend_vectors_by_their_sign", takes="self, op, other, ..."),
        Target(_TENSOR, "TensorSSA.__abs__", "leave_an_unsigned_value", takes="self, ..."),
        Target(_TENSOR, "TensorSSA.to", "convert_bytes_to_bfloat_as_unsigned", until("4.6.3"), "self, dtype, ..."),
        Target(_TENSOR, "_Tensor._cvt_to_dest", "extend_what_is_stored", takes="self, data, ..."),
    ),
    _changes_results(
        "loop-bounds",
        Target(
            "cutlass.base_dsl.ast_helpers", "loop_selector", "count_by_the_bounds_types", takes="start, stop, step, ..."
        ),
        Target(_CUTLASS, "for_generate", "generate_by_the_bounds_types", takes="start, stop, step, ..."),
        Target(_PREPROCESSOR, "DSLPreprocessor._handle_negative_step", "reverse_in_one_type", takes="self, node, ..."),
        needs=("mixed-types",),
    ),
    Fix(
        "wide-extents",
        "language",
        (
            Target(_CORE, "_unpack_x_tuple", "keep_64_bits", takes="t, ..."),
            Target(
                DSL, "BaseDSL.generate_original_ir", "trace_again_as_stock_does", takes="self, ir, func, funcBody, ..."
            ),
            Target(_CORE, "_Layout.get_hier_coord", "take_a_64_bit_index", takes="self, idx, ..."),
            Target(_CORE, "_Layout.get_flat_coord", "take_a_64_bit_index", takes="self, idx, ..."),
        ),
        needs=("mixed-types", "loop-bounds"),
        is_innermost=True,
        changes_results=True,
    ),
)
