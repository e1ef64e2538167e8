"""Without TVM-FFI, a call misreads a tensor of another type or layout, and ignores a new value for a compiled-in one.

The DSL keeps nothing of the example arguments to compare a call's with. This describes them before the trace, learns
from the trace what the program uses of each, and refuses by name an argument that it would misread. An exported object
carries the description too.
"""

import base64
import contextlib
import ctypes
import inspect
import json
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.exports import Export
from cutlass_dsl_fixed.util.overrides import AttributeOverride

from .description import Types, describe
from .packing import pack_by_description

CHANGES_RESULTS = True
NEEDS = ("scalar-arguments",)

# In an object, this and the description's JSON follow the pickled signature, where every unpickler stops. It names
# the format's version, so a function with a description of another one runs unchecked.
_FORMAT = b"\0cutlass-dsl-fixed parameters 1\0"
_USES = "its use of its parameters"  # Among the findings of a trace.


@step(targets.TRACE)
def describe_the_parameters(
    compilation: Compilation, types: Any, _attributes: Any, args: Any, keywords: Any, signature: inspect.Signature
) -> None:
    """A call of a `@cute.jit` function compiles for its own arguments, and TVM-FFI makes its own checks."""
    dsl = compilation.dsl
    if compilation.compiler is None or dsl is None or dsl.envar.enable_tvm_ffi or dsl.compile_options.enable_tvm_ffi:
        return
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry, is_arg_annotation_constexpr

    examples, remaining = dict(zip(signature.parameters, args, strict=False)) | keywords, Types(types)

    def describe_each() -> list[Any]:
        return [
            describe(parameter, examples[parameter.name], remaining)
            for index, parameter in enumerate(signature.parameters.values())
            if not is_arg_annotation_constexpr(parameter.annotation, parameter.name, index, None)
        ]

    with contextlib.suppress(Exception):  # A function whose examples we cannot inspect runs unchecked.
        if scope := getattr(dsl, "_jit_arg_adapter_scope", None):
            parameters = JitArgAdapterRegistry.call_with_scope(scope, describe_each)
        else:
            parameters = describe_each()
        # Another library may pass arguments by rules of its own.
        compilation.parameters = parameters if remaining.left == 0 else []


@step(targets.TRACE)
def note_what_the_program_uses(compilation: Compilation, module: Any, body: Any, name: str) -> None:
    if compilation.parameters:
        from .uses import uses_of

        compilation.findings[_USES] = uses_of(compilation.parameters, module, name, body.__code__)


@step(targets.BUILD_HOST_FUNCTION)
def check_each_call(compilation: Compilation) -> None:
    if compilation.parameters and hasattr(compilation.result, "execution_args"):
        uses = compilation.findings.get(_USES, {})
        _check_by(compilation.result, {"parameters": compilation.parameters, "uses": uses})


def _check_by(compiled: Any, description: dict[str, Any]) -> None:
    execution_args = compiled.execution_args
    if [each["name"] for each in description["parameters"]] == [*execution_args.signature.parameters]:
        execution_args.description = description
        pack_by_description(execution_args, description["parameters"], description["uses"], guard=check_each_call.guard)


@step(targets.DUMP)
def put_the_description_in_the_object(export: Export) -> None:
    provider = export.compiled.export_provider
    if provider and (description := getattr(export.compiled.execution_args, "description", None)):
        processor, trailer = provider.signature_processor, _FORMAT + json.dumps(description).encode()
        describing = AttributeOverride(processor, dumps=lambda signature: processor.dumps(signature) + trailer)
        provider = AttributeOverride(provider, signature_processor=describing)
        export.compiled = AttributeOverride(export.compiled, export_provider=provider)


@wraps("cutlass.base_dsl.jit_executor:JitCompiledFunction.__init__")
def check_each_call_of_a_loaded_function(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    if self.load_from_binary and (address := self.engine.lookup(f"{self.prefix}_args_spec")):
        _, is_described, text = base64.b64decode(ctypes.string_at(address)).rpartition(_FORMAT)
        if is_described:
            _check_by(self, json.loads(text))


@wraps("cutlass.base_dsl.dsl:DSLSingletonMeta.__call__")
def find_the_dsl_without_logging(cls: Any, /, *args: Any, original: Original, **kwargs: Any) -> Any:
    """This pays for the check of a tensor that is wrapped anew.

    `from_dlpack` asks for the DSL's object, and spends half its time on writing two lines for a log that is off.
    """
    dsl = cls._instances.get(cls)
    if dsl is None or dsl.envar.log_to_console or dsl.envar.log_to_file:
        return original(cls, *args, **kwargs)
    return dsl
