"""The way of one export, from the header's parameters to the load of the object.

Each function here wraps one of upstream's, and lists the steps that fixes take there, in order. A step whose fix is
off does nothing. A step returns nothing: it answers by setting a field of the object that it gets.
"""

import functools
from typing import Any

from cutlass_dsl_fixed.overlay import Original, joins
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.exports import Clone, ExportRequest, Load, LoaderText

from .calls.arguments import checked_arguments
from .exporting import (
    baseline_cpu,
    bytecode_clone,
    cross_arch,
    load_module,
    one_clone,
    rebuilt_library,
    shared_module,
    static_link,
    whole_export,
)
from .header import header_symbols, load_status, unused_header
from .header.parameters import header_layout, header_syntax
from .header.parameters.argument_lists import HeaderArgument, Lists
from .process import signals


@joins(targets.DECLARE_ARGUMENTS)
def declare_arguments(
    self: Any, symbol_prefix: str, execution_args: Any, args: Any, kwargs: Any, *, original: Original
) -> Lists:
    """The header's parameters. The DSL does this in the compile, while it has the example arguments."""
    unused_header.prepare_no_header_for_tvm_ffi()
    examples = execution_args.get_rectified_args(args, kwargs)
    pairs = zip(execution_args.signature.parameters.values(), examples, strict=False)
    arguments = [HeaderArgument(*pair, functools.partial(original, self, symbol_prefix)) for pair in pairs]
    header_layout.declare_tensors_as_the_object_reads_them(arguments, symbol_prefix)
    header_syntax.declare_parameters_by_compiled_type_and_c_name(arguments, symbol_prefix)
    declarations, addresses, types = ([text for each in arguments for text in each.lists[i]] for i in range(3))
    return declarations, addresses, types


@joins(targets.EXPORT)
def export_to_c(self: Any, file_path: Any, file_name: Any, function_prefix: str = "", *, original: Original) -> None:
    """Without TVM-FFI. The DSL clones the module, writes the header, and dumps the object."""
    export = ExportRequest(self, function_prefix, file_path, file_name)
    with one_clone.open_a_scope_for_one_clone(), whole_export.replace_header_and_object_together(export):
        original(self, export.folder, export.name, export.prefix)


@joins(targets.CLONE)
def clone_the_module(ir_module: Any, symbol_prefix: str, *, original: Original, **options: Any) -> Any:
    """With and without TVM-FFI."""
    clone = Clone(ir_module, symbol_prefix, options)
    one_clone.take_the_headers_clone(clone)
    if clone.module is not None:
        return clone.module
    bytecode_clone.clone_through_bytecode(clone, original)
    if clone.module is None:
        clone.module = original(ir_module, symbol_prefix, **options)
    # These add functions.
    header_symbols.add_c_named_entries(clone)
    static_link.embed_error_reporters(clone)
    shared_module.count_users_in_the_object(clone)
    # These mark every function, so they come after.
    baseline_cpu.mark_functions_for_the_baseline_cpu(clone)
    rebuilt_library.bind_calls_within_the_object(clone)
    one_clone.keep_the_clone_for_the_object(clone)
    return clone.module


@joins(targets.DECLARE_LOADER)
def declare_the_loader(self: Any, symbol_prefix: str, kernel_info: Any, dsl_name: str, *, original: Original) -> Any:
    loader = LoaderText(symbol_prefix, dsl_name)
    load_status.write_a_loader_that_returns_the_status(loader)
    loader.text = loader.text or original(self, symbol_prefix, kernel_info, dsl_name)
    shared_module.load_and_unload_through_the_count(loader)
    return loader.text


@joins(targets.DUMP)
def dump_to_object(self: Any, function_prefix: str, *, original: Original) -> Any:
    export = ExportRequest(self, function_prefix)
    baseline_cpu.target_the_baseline_cpu(export)
    checked_arguments.put_the_description_in_the_object(export)
    cross_arch.load_the_runtime_first(export)
    with whole_export.raise_on_a_full_temp_folder(export), signals.restore_signal_handlers():
        return original(export.compiled, function_prefix)


@joins(targets.LOAD)
def load_a_file(self: Any, file_path: Any, enable_tvm_ffi: bool = False, *, original: Original) -> None:
    load = Load(self, file_path, enable_tvm_ffi)
    with rebuilt_library.refuse_to_open_a_changed_library(load), load_module.check_the_file_before_loading(load):
        original(self, load.path, enable_tvm_ffi)
