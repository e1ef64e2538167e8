"""The way of one compile, from the decorator to the compiler's passes.

Each function here wraps one of upstream's, and lists the steps that fixes take there, in order. A step whose fix is
off does nothing.
"""

from typing import Any

from cutlass_dsl_fixed.ir.notes import Trace
from cutlass_dsl_fixed.overlay import Original, joins
from cutlass_dsl_fixed.overlay.tripping import note_a_change
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.regions import HelperCall, Region
from cutlass_dsl_fixed.util.frame_stack import with_room_for_deep_calls

from .caching import compile_cache
from .calls import lost_return
from .calls.arguments import checked_arguments
from .compiling import gpu_facts, lazy_cuda, old_tvm_ffi, option_leaks, options
from .control_flow import bool_operands, helper_changes, short_circuit
from .exporting import half_casts
from .numbers import boolean_sums
from .numbers.unsigned import unsigned_operators
from .process import argv, fork, removed_names, threads
from .source import decorator_names, edited_source, postponed_annotations, unindented_lines
from .tensors import wide_extents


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
    with threads.hold_the_compile_lock():
        if repeated := compile_cache.repeat_a_known_call(self, funcBody, args, kwargs):
            return repeated[0]
        with compile_cache.open_the_cache_for_a_call(funcBody, args, kwargs):
            return original(self, funcBody, *args, **kwargs)


@joins(targets.PREPROCESS)
def preprocess(self: Any, func_name: str, function_pointer: Any, *, original: Original) -> Any:
    """Rewrites one function's source, so that its branches and loops can be traced."""
    if compile_cache.load_the_preprocessed_code(self, function_pointer):
        return []
    transform = unindented_lines.parse_indented_source(original) or original
    with decorator_names.accept_any_spelling(self, function_pointer):
        return transform(self, func_name, function_pointer)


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
        with old_tvm_ffi.name_the_package_to_upgrade(), removed_names.explain_the_removed_names_of_classes():
            compilation.result = original(self, funcBody, *args, **kwargs)
    checked_arguments.check_each_call(compilation)
    lost_return.replace_a_lost_value(compilation, funcBody.__name__)
    return compilation.result


@joins(targets.TRACE)
@with_room_for_deep_calls
def trace(self: Any, ir: Any, func: Any, funcBody: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """Runs the user's function, which makes the MLIR module."""
    compilation = compilations.current() or Compilation(funcBody)
    checked_arguments.describe_the_parameters(compilation, *args[1:6])
    if known := compile_cache.skip_a_known_trace(compilation, funcBody, args, kwargs):
        return known
    with compile_cache.record_the_trace(compilation, funcBody):
        *_, returned = traced = original(self, ir, func, funcBody, *args, **kwargs)
    lost_return.note_what_is_returned(compilation, returned)
    checked_arguments.note_what_the_program_uses(compilation, traced[0], funcBody, args[0])
    compile_cache.learn_from_the_trace(compilation, funcBody, traced)
    return traced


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
    compile_cache.end_the_users_code(compilation)
    if compilation and (notes := compilation.trace) and notes.kinds:
        from cutlass_dsl_fixed.ir.program import Program

        note_a_change()  # The notes are in the program, and only the end of the block below takes them out.
        compilation.trace = None
        notes.at_end.close()
        with Program.open(module) as program:
            helper_changes.refuse_the_use_of_a_changed_value(program, notes)
            short_circuit.run_right_sides_only_where_python_would(program)
            boolean_sums.use_the_numbers_behind_sums(program)
            unsigned_operators.read_unsigned_values_by_true_value(program, notes)
            wide_extents.restore_or_check_each_cut(program)
    original(self, module, function_name)


@joins(targets.SET_UP_DIAGNOSTICS)
def set_up_diagnostics(self: Any, *, original: Original) -> None:
    """Has the messages of the passes printed, and reads the flag `-diagnostic` from the program's command line."""
    if not compile_cache.needs_no_diagnostics():
        (argv.parse_only_the_diagnostic_flag(original) or original)(self)


@joins(targets.RUN_PASSES)
def run_the_passes(self: Any, module: Any, pipeline: str, *args: Any, original: Original, **kwargs: Any) -> Any:
    """The native compiler, which turns the module into a GPU binary and LLVM's host code."""
    if compile_cache.load_the_finished_module(self, module):
        return module
    compiler = compile_cache.ask_the_cache_before_the_passes(self, module, kwargs) or self
    result = original(compiler, module, pipeline, *args, **kwargs)
    half_casts.add_half_cast_routines(module)
    compile_cache.store_the_finished_module(module)
    return result
