"""The functions of upstream's at which several fixes meet. `cutlass._fixes.compile` and `.export` wrap them."""

_DSL = "cutlass.base_dsl.dsl:BaseDSL"
_COMPILED = "cutlass.base_dsl.jit_executor:JitCompiledFunction"
_HEADER = "cutlass.cute.export.c_header_generator:CuteCHeaderGenerator"

DECORATE = f"{_DSL}.jit_runner"
RUN_PREPROCESSOR = f"{_DSL}.run_preprocessor"
PREPROCESS = "cutlass.base_dsl.ast_preprocessor:DSLPreprocessor.transform_function"
REWRITE_AND_OR = "cutlass.base_dsl.ast_preprocessor:DSLPreprocessor.visit_BoolOp"
COMPILE = "cutlass.base_dsl.compiler:CompileCallable._compile"
CALL = f"{_DSL}._func"
BUILD_HOST_FUNCTION = f"{_DSL}.generate_mlir"
BUILD_DEVICE_FUNCTION = "cutlass.cutlass_dsl.cutlass:CuTeDSL._device_func"
BUILD = (BUILD_HOST_FUNCTION, BUILD_DEVICE_FUNCTION)
TRACE = f"{_DSL}.generate_original_ir"
TRACE_REGION = "cutlass.cutlass_dsl.cutlass_ast_decorators:ScfGenerator.scf_execute_dynamic"
FINISH_TRACE = f"{_DSL}._run_trace_finalize_hooks"
COMPILE_MODULE = f"{_DSL}.compile_and_cache"
RUN_PASSES = "cutlass.base_dsl.compiler:Compiler.compile"
# The modules whose code adds a function's TVM-FFI entry point after those passes.
TVM_FFI_PROVIDER = "cutlass.cutlass_dsl.tvm_ffi_provider"
_BUILDER = ("spec", "mlir_builder", "tvm_ffi_builder", "call_provider")
ENTRY_POINT_MAKERS = (*(f"cutlass.base_dsl.tvm_ffi_builder.{name}" for name in _BUILDER), TVM_FFI_PROVIDER)

DECLARE_ARGUMENTS = f"{_HEADER}._generate_arguments"
DECLARE_LOADER = f"{_HEADER}._generate_kernel_module"
EXPORT = f"{_COMPILED}.export_to_c"
CLONE = "cutlass.base_dsl.export.export:get_export_module"
DUMP = f"{_COMPILED}.dump_to_object"
LOAD = "cutlass.base_dsl.export.external_binary_module:ExternalBinaryModule.__init__"
