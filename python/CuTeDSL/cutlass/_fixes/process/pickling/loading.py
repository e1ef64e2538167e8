"""Building a copy of a compiled function from its parts, with no trace, no passes and no call to CUDA."""

import inspect
import pickle
from typing import Any, NamedTuple

from cutlass_dsl_fixed.cache.compiled.host_code import host_cpu
from cutlass_dsl_fixed.cache.compiled.lazy_module import LazyModule

from .engines import engine_for, is_for_tvm_ffi, libraries_for, tvm_ffi_object
from .first_call import name_an_absent_arch
from .origin import HOST_CODE, ORIGIN, WRAPPER_OPTIONS, Origin, ReadyObject


class FunctionParts(NamedTuple):
    kind: type
    signature: inspect.Signature
    attributes: dict[str, Any]
    argument_attributes: dict[str, Any]  # Of its `execution_args`.
    bytecode: bytes
    host_code: bytes | None  # None for a function that is only for export. Empty if it must be made here.
    cpu: bytes  # The model that the host code is for.


def loaded_or(pickled: bytes, substitute: Any) -> Any:
    try:
        return pickle.loads(pickled)
    except Exception:
        return substitute


def rebuild(parts: FunctionParts) -> Any:
    origin, module = parts.attributes.get(ORIGIN, Origin()), LazyModule(parts.bytecode)
    code = b"" if parts.host_code and parts.cpu != host_cpu() else parts.host_code
    name, libraries = parts.attributes["function_name"], libraries_for(origin)
    stand_in, engine, entry, options = None, None, None, dict(parts.attributes.get(WRAPPER_OPTIONS, {}))
    if is_for_tvm_ffi(parts.kind):
        from cutlass.cutlass_dsl.tvm_ffi_provider import TVMFFIJitCompiledFunctionBase

        if "shared_libs" in inspect.signature(TVMFFIJitCompiledFunctionBase.__init__).parameters:  # From 4.9 on.
            options["shared_libs"] = libraries
        if code is not None:
            code = code or tvm_ffi_object(module.parsed())
            stand_in, engine = ReadyObject(code), object()  # The constructor puts an engine of its own in its place.
    elif code is not None:
        engine = engine_for(code, module, libraries)
        entry = engine.lookup(name)
    # With no example arguments, the constructor would only spend time guessing at the parameters.
    no_parameters = parts.signature.replace(parameters=[])
    copy = parts.kind(stand_in, engine, entry, no_parameters, name, None, False, None, **options)
    module.replace_the_module_of(copy)
    vars(copy).update(parts.attributes, **{HOST_CODE: code})
    copy.execution_args = _with_the_parameters(copy.execution_args, parts)
    if origin.arch and copy.has_gpu_module and code is not None:
        name_an_absent_arch(copy, origin.arch)
    return copy


def _with_the_parameters(empty: Any, parts: FunctionParts) -> Any:
    arguments = type(empty)(parts.signature, empty.function_name)
    arguments.signature = arguments.signature.replace(return_annotation=empty.signature.return_annotation)
    vars(arguments).update(parts.argument_attributes)
    if add_checks := parts.argument_attributes.get("add_checks"):
        add_checks(arguments)
    return arguments
