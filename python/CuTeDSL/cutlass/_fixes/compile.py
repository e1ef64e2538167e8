"""The way of one compile, from the decorator to the compiler's passes.

Each function here wraps one of upstream's, and lists the steps that fixes take there, in order. A step returns nothing:
it answers by setting a field of the object that it is given. One in a `with` runs round what follows it. A step whose
fix is off does nothing.
"""

from typing import Any

from cutlass_dsl_fixed.ir.notes import Trace
from cutlass_dsl_fixed.overlay import Original, joins
from cutlass_dsl_fixed.overlay.tripping import note_a_change
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.fix_log import changes_logged
from cutlass_dsl_fixed.upstream.regions import HelperCall, Region
from cutlass_dsl_fixed.upstream.stages import JitCall, ModuleCompile, PassRun, PreprocessorRun, Rewrite, Tracing
from cutlass_dsl_fixed.util.frame_stack import with_room_for_deep_calls

from .caching import compile_cache, preprocessor_cache, skip_trace
from .calls import lost_return
from .calls.arguments import checked_arguments
from .compiling import gpu_facts, lazy_cuda, mixed_gpus, old_tvm_ffi, option_leaks, options
from .control_flow import bool_operands, helper_changes, short_circuit
from .exporting import half_casts
from .numbers import boolean_sums
from .numbers.unsigned import unsigned_operators
from .process import fork, pickling, removed_names, threads
from .source import decorator_names, edited_source, postponed_annotations, unindented_lines
from .tensors import dynamic_fragments, wide_extents


@joins(targets.DECORATE)
def decorate(*args: Any, original: Original, **kwargs: Any) -> Any:
    """`@cute.jit` or `@cute.kernel`, with brackets or without."""

    def take_note(function: Any) -> Any:
        edited_source.keep_the_source(function)
        postponed_annotations.keep_the_local_names(function)
        return function

    made = original(*args, **kwargs)
    if not hasattr(made, "__wrapped__"):
        return lambda function: made(take_note(function))
    take_note(made.__wrapped__)
    return made


@joins(targets.COMPILE, always=True)
def compile_a_function(self: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    """`cute.compile`. A call of a `@cute.jit` function does not pass here."""
    compilation = Compilation(args[0] if args else kwargs.get("func"), kwargs, compiler=self)
    if compilations.interceptor:
        options.join_all_options(compilation)
        if stand_in := compilations.interceptor(compilation, args[1:]):
            return stand_in
    with (
        fork.make_forks_wait_for_our_steps_too(),
        compilations.set_current(compilation),
        compile_cache.open_the_cache(compilation),
        threads.hold_the_compile_lock(),
        option_leaks.leave_no_options_behind(compilation),
    ):
        options.join_all_options(compilation)
        compilation.result = original(compilation.compiler, *args, **compilation.keywords)
        skip_trace.store_the_record(compilation)
    return compilation.result


@joins(targets.CALL)
def call(self: Any, funcBody: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    """A call of a `@cute.jit` function, from Python or within a trace. `cute.compile` passes here too."""
    if (compilation := compilations.current()) and compilation.trace:
        helper = HelperCall(compilation.trace, funcBody, args, kwargs)
        unsigned_operators.heed_the_annotations(helper)
        with helper_changes.watch_the_copies_that_it_makes(helper):
            helper.result = original(self, funcBody, *helper.args, **helper.kwargs)
        return helper.result
    from_python = JitCall(self, funcBody, args, kwargs)
    with threads.hold_the_compile_lock():
        skip_trace.repeat_a_known_call(from_python)
        if from_python.is_done:
            return from_python.result
        with skip_trace.remember_the_call(from_python):
            return original(self, funcBody, *args, **kwargs)


@joins(targets.RUN_PREPROCESSOR)
def run_the_preprocessor(self: Any, original_function: Any, *, original: Original) -> Any:
    """Before a function's first trace. It gives the function whose code takes the place of the original's."""
    run = PreprocessorRun(self, original_function)
    skip_trace.defer_the_preprocessor(run)
    if not run.is_deferred:
        with skip_trace.keep_the_original_code(run), preprocessor_cache.store_the_output(run):
            run.rewritten = original(self, original_function)
    return run.rewritten


@joins(targets.PREPROCESS)
def preprocess(self: Any, func_name: str, function_pointer: Any, *, original: Original) -> Any:
    """Rewrites one function's source, so that its branches and loops can be traced."""
    rewrite = Rewrite(self, function_pointer, transform=original)
    preprocessor_cache.load_the_output(rewrite)
    if not rewrite.is_needed:
        return []
    unindented_lines.parse_indented_source(rewrite)
    with decorator_names.accept_any_spelling(self, function_pointer):
        return rewrite.transform(self, func_name, function_pointer)


@joins(targets.REWRITE_AND_OR)
def rewrite_and_or(self: Any, node: Any, *, original: Original) -> Any:
    short_circuit.mark_each_right_side(node)
    rewritten = original(self, node)
    bool_operands.evaluate_each_operand_once(node, rewritten)
    return rewritten


@joins(targets.BUILD_HOST_FUNCTION, always=True)
@joins(targets.BUILD_DEVICE_FUNCTION, always=True)
def build(self: Any, funcBody: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    """The trace and the compile. For a call of a `@cute.jit` function, the launch too."""
    compilation = compilations.current()
    if not (compilation and compilation.is_about_to_trace(funcBody)):
        compilation = Compilation(funcBody)
    compilation.dsl, compilation.options = self, self.compile_options
    notes = Trace()
    # The experimental PyIR front end keeps variables in memory, where the passes over a trace cannot follow them.
    compilation.trace = None if getattr(self.envar, "enable_pyir", False) else notes
    with compilations.set_current(compilation), notes.at_end, lazy_cuda.assume_the_stated_gpu_is_here(compilation):
        gpu_facts.record_the_target(compilation)
        unsigned_operators.watch_casts_from_the_first_unsigned_value(notes)
        with (
            changes_logged(compilation),
            compile_cache.heed_on_miss_while_disabled(compilation),
            old_tvm_ffi.name_the_package_to_upgrade(),
            removed_names.explain_the_removed_names_of_classes(),
        ):
            compilation.result = original(self, funcBody, *args, **kwargs)
    checked_arguments.check_each_call(compilation)
    mixed_gpus.note_the_stated_arch(compilation)
    lost_return.replace_a_lost_value(compilation, funcBody.__name__)
    return compilation.result


@joins(targets.TRACE)
@with_room_for_deep_calls
def trace(
    self: Any,
    ir: Any,
    func: Any,
    funcBody: Any,
    function_name: str,
    func_types: Any,
    gpu_module_attrs: Any,
    args: Any,
    kwonlyargs: Any,
    sig: Any,
    *others: Any,
    original: Original,
    **options: Any,
) -> Any:
    """Runs the user's function, which makes the MLIR module."""
    compilation = compilations.current() or Compilation(funcBody)
    parameters = func_types, gpu_module_attrs, args, kwonlyargs, sig
    tracing = Tracing(self, funcBody, function_name, *parameters, options)
    checked_arguments.describe_the_parameters(compilation, *parameters)
    skip_trace.look_for_a_record(compilation, tracing)
    if tracing.result is None:
        with skip_trace.watch_the_trace(compilation, tracing):
            tracing.result = original(self, ir, func, funcBody, function_name, *parameters, *others, **options)
        module, *_, returned = tracing.result
        lost_return.note_what_is_returned(compilation, returned)
        checked_arguments.note_what_the_program_uses(compilation, module, funcBody, function_name)
        skip_trace.make_the_record(compilation, tracing)
    return tracing.result


@joins(targets.TRACE_REGION)
def trace_a_region(
    self: Any,
    op_type_name: str,
    mix_iter_args: list[Any],
    full_write_args_count: int,
    mix_iter_arg_names: list[str],
    create_op_func: Any,
    region_builders: list[Any],
    block_term_op_builder: Any = None,
    *,
    original: Original,
) -> Any:
    """One dynamic `if`, `for` or `while`."""
    region = Region(op_type_name, mix_iter_args, region_builders, block_term_op_builder or {})
    with helper_changes.watch_what_the_bodies_can_reach(region):
        variables = mix_iter_args, full_write_args_count, mix_iter_arg_names
        return original(self, op_type_name, *variables, create_op_func, *region.watched_builders())


@joins(targets.FINISH_TRACE, always=True, after=targets.BUILD_HOST_FUNCTION)
def finish_the_trace(self: Any, module: Any, function_name: str, *, original: Original) -> None:
    """Our passes over the traced program. They run before the program's own hooks, and before the DSL's hash."""
    compilation = compilations.current()
    skip_trace.end_the_users_code(compilation)
    if compilation and (notes := compilation.trace) and notes.kinds:
        from cutlass_dsl_fixed.ir.program import Program

        note_a_change()  # The notes are in the program, and only the end of the block below takes them out.
        compilation.trace = None
        notes.at_end.close()
        with Program.open(module) as program:
            helper_changes.refuse_the_use_of_a_changed_value(program, notes)
            dynamic_fragments.refuse_the_use_of_a_dynamic_fragment(program, notes)
            short_circuit.run_right_sides_only_where_python_would(program)
            boolean_sums.use_the_numbers_behind_sums(program)
            unsigned_operators.read_unsigned_values_by_true_value(program, notes)
            wide_extents.restore_or_check_each_cut(program)
    original(self, module, function_name)


@joins(targets.COMPILE_MODULE)
def compile_the_module(
    self: Any,
    module: Any,
    module_hash: Any,
    function_name: str,
    pipeline: Any,
    sig: Any,
    no_cache: bool,
    *others: Any,
    original: Original,
    **options: Any,
) -> Any:
    """From the traced module to the compiled function: the passes below, and then the host's machine code."""
    compilation = compilations.current()
    if compilation is None:
        return original(self, module, module_hash, function_name, pipeline, sig, no_cache, *others, **options)
    stage = ModuleCompile(self, module_hash, sig, no_cache, options)
    with (
        compile_cache.open_the_cache_for_a_call(compilation, stage),
        skip_trace.store_the_record_of_a_call(compilation, stage),
        compile_cache.compile_through_the_cache(compilation.cache, stage),
        pickling.note_what_a_copy_needs(compilation, stage),
    ):
        stage.compiled = original(
            self, module, module_hash, function_name, pipeline, sig, stage.no_cache, *others, **options
        )
    return stage.compiled


@joins(targets.RUN_PASSES, always=True)
def run_the_passes(self: Any, module: Any, pipeline: str, *args: Any, original: Original, **kwargs: Any) -> Any:
    """The native compiler, which turns the module into a GPU binary and LLVM's host code."""
    passes = PassRun(self, module, kwargs)
    compile_cache.ask_the_cache(passes)
    if not passes.is_needed:
        return module
    compile_cache.object_to_the_passes_while_disabled()
    result = original(passes.compiler, module, pipeline, *args, **kwargs)
    half_casts.add_half_cast_routines(module)
    compile_cache.store_the_finished_module(passes)
    return result
