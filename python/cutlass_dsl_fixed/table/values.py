from ..releases import until
from .rows import DSL, Fix, Target

_CORE = "cutlass.cute.core"
_CUTLASS = "cutlass.cutlass_dsl.cutlass"
_TENSOR = "cutlass.cute.tensor"
_PASSES = (
    Target(DSL, "BaseDSL.generate_mlir", "open_a_trace", takes="self, ..."),
    Target(_CUTLASS, "CuTeDSL._device_func", "open_a_trace", takes="self, ..."),
    Target(DSL, "BaseDSL._run_trace_finalize_hooks", "run_the_passes", takes="self, module, function_name"),
)


def _changes_results(name: str, *targets: Target, needs: tuple[str, ...] = (), bug: int | None = None) -> Fix:
    return Fix(name, "language", targets, bug=bug, needs=needs, changes_results=True)


ROWS = (
    _changes_results(
        "unsigned-operators",
        *_PASSES,
        Target(_TENSOR, "TensorSSA.to", "convert_bytes_to_bfloat_as_unsigned", until("4.6.3"), "self, dtype, ..."),
    ),
    _changes_results(
        "parameter-types",
        Target(DSL, "BaseDSL.generate_execution_arguments", "note_the_parameters", takes="self, args, ..."),
        needs=("unsigned-operators",),
    ),
    _changes_results(
        "unsigned-tensors",
        Target(_TENSOR, "_Tensor.__init__", "note_an_unsigned_view", takes="self, value, dtype, ..."),
        Target(_TENSOR, "make_rmem_tensor_like", "note_a_fragments_model", takes="src, dtype, ..."),
        Target(_CORE, "_Pointer.__init__", "note_an_unsigned_view", takes="self, value, dtype, ..."),
        Target(_CORE, "_Pointer.align", "note_an_aligned_pointer", takes="self, ..."),
        Target("cutlass.cute.runtime", "_Pointer.__new_from_mlir_values__", "note_an_unsigned_argument", takes="..."),
        Target(_CORE, "make_ptr", "note_an_unsigned_pointer", takes="dtype, ..."),
        Target(_CORE, "recast_ptr", "note_a_recast", takes="ptr, swizzle_, dtype, ..."),
        needs=("unsigned-operators",),
        bug=3212,
    ),
    _changes_results(
        "loop-bounds",
        Target("cutlass.base_dsl.ast_helpers", "loop_selector", "note_unsigned_bounds", takes="start, stop, step, ..."),
        Target("cutlass.base_dsl.ast_preprocessor", "DSLPreprocessor._handle_negative_step", "widen_narrow_bounds"),
        Target(_CUTLASS, "for_generate", "note_unsigned_bounds", takes="start, stop, step, ..."),
        needs=("unsigned-operators",),
    ),
    _changes_results(
        "wide-extents",
        *_PASSES,
        Target(_CORE, "_unpack_x_tuple", "note_each_cut", takes="t, ..."),
        Target("cutlass._mlir_helpers.arith", "int_to_int", "note_a_cast_to_unsigned", takes="a, dst_elem_type, ..."),
        Target("cutlass.base_dsl.common", "DSLCudaRuntimeError.__init__", "put_the_status_in_words", takes="..."),
    ),
)
