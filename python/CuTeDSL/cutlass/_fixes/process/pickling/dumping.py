"""Taking a compiled function apart into what can leave its process."""

import copyreg
import inspect
import io
import pickle
from typing import Any

from cutlass_dsl_fixed import pickles
from cutlass_dsl_fixed.cache.compiled.host_code import host_cpu
from cutlass_dsl_fixed.cache.compiled.lazy_module import bytecode_of
from cutlass_dsl_fixed.signature.arguments import is_named_tuple

from .engines import host_code_of
from .loading import FunctionParts, loaded_or, rebuild
from .origin import HOST_CODE, ORIGIN, WRAPPER_OPTIONS, Origin

# What belongs to one process, and is made anew for the copy. Every other attribute travels, a program's own too.
_LIVE = {"ir_module", "_lazy_module", "engine", "capi_func", "execution_args", "jit_module", "num_devices", HOST_CODE}
_LIVE |= {"_executor_lock", "_default_executor", "_tvm_ffi_function", "_kwargs_wrapper", "_shared_libs"}
_LIVE |= {"to", "run_compiled_program", "__chandle__"}  # A copy has these until its first call.
_LIVE_IN_ARGUMENTS = {"signature", "original_signature", "_missing", "_meta", "_tls", "generate_execution_args"}
_DEFAULT_STREAMS = (0, 1, 2)  # The null, the legacy and the per-thread one, which mean the same in every process.


def reduce(compiled: Any) -> tuple[Any, ...]:
    name = str(compiled.function_name)[:60]
    try:
        return pickles.reduced(name, _dumps(_Call(rebuild, _parts_of(compiled))))
    except (pickle.PicklingError, TypeError, AttributeError) as error:  # What `pickle` raises for a live object.
        raise pickle.PicklingError(f"cannot pickle the compiled function {name}: {error}") from error


def _parts_of(compiled: Any) -> FunctionParts:
    own, arguments = vars(compiled), compiled.execution_args
    if compiled.load_from_binary:
        raise pickle.PicklingError("it came from load_module. Send the file, or disable the cache that loaded it.")
    if own.get("_pyir_spec") is not None:
        raise pickle.PicklingError("it was traced by PyIR, whose checks hold objects of this process.")
    signature = _portable_signature(arguments)
    attributes = {name: value for name, value in own.items() if name not in _LIVE}
    if spec := own.get(WRAPPER_OPTIONS, {}).get("kwargs_wrapper_spec"):
        spec = spec._replace(
            arg_defaults=tuple(map(_portable_default, spec.arg_defaults)),
            kwonly_defaults={name: _portable_default(each) for name, each in spec.kwonly_defaults.items()},
        )
        attributes[WRAPPER_OPTIONS] = own[WRAPPER_OPTIONS] | {"kwargs_wrapper_spec": spec}
    return FunctionParts(
        kind=type(compiled),
        signature=signature,
        attributes=attributes,
        argument_attributes={name: value for name, value in vars(arguments).items() if name not in _LIVE_IN_ARGUMENTS},
        bytecode=bytecode_of(compiled),
        host_code=host_code_of(compiled, own.get(ORIGIN, Origin())),
        cpu=host_cpu(),
    )


def _portable_signature(arguments: Any) -> inspect.Signature:
    """Calls do without annotations and the defaults of constants, which may be local or need the kernel's source."""
    from cutlass import Constexpr

    made: dict[tuple[int, Any], Any] = {}  # What was one object stays one, or an export's bytes would differ.

    def optional(value: Any, substitute: Any) -> Any:
        if (key := (id(value), substitute)) not in made:
            try:
                made[key] = _Call(loaded_or, _dumps(value), substitute)
            except Exception:
                made[key] = substitute
        return made[key]

    def portable(parameter: inspect.Parameter) -> inspect.Parameter:
        annotation, default = parameter.annotation, parameter.default
        if parameter.name not in arguments.signature.parameters:
            default = default if default is parameter.empty else optional(default, None)
            return parameter.replace(annotation=optional(annotation, Constexpr), default=default)
        try:
            if default is not parameter.empty and default is not None:
                _dumps(default)
        except Exception as error:
            raise pickle.PicklingError(f"the default of `{parameter.name}` does not pickle: {error}") from error
        return parameter.replace(annotation=optional(annotation, parameter.empty), default=_portable_default(default))

    whole = arguments.original_signature
    returned = optional(whole.return_annotation, whole.empty)
    return whole.replace(parameters=[*map(portable, whole.parameters.values())], return_annotation=returned)


def _portable_default(value: Any) -> Any:
    """A plain tuple passes the same values as a named one, whose class may be in the kernel's source."""
    return _Call(loaded_or, _dumps(value), tuple(map(_portable_default, value))) if is_named_tuple(value) else value


class _Call:
    """It is unpickled as the result of the call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _dumps(value: Any) -> bytes:
    from cuda.bindings.driver import CUstream

    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.dispatch_table = {**copyreg.dispatch_table, CUstream: _reduce_a_stream}
    pickler.dump(value)
    return file.getvalue()


def _reduce_a_stream(stream: Any) -> tuple[Any, ...]:
    if int(stream) not in _DEFAULT_STREAMS:
        raise pickle.PicklingError("a CUDA stream belongs to its process.")
    return type(stream), (int(stream),)
