"""Without TVM-FFI, a call misreads a tensor of another type or layout, and ignores a new value for a compiled-in one.

The DSL keeps nothing of the example arguments to compare a call's with. This describes them before the trace, learns
from the trace what the program uses of each, and refuses by name an argument that it would misread. An exported object
carries the description too.
"""

import base64
import contextlib
import ctypes
import functools
import inspect
import json
import weakref
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.signature import format_1
from cutlass_dsl_fixed.signature.describing import HostDescriber
from cutlass_dsl_fixed.signature.parameters import Described
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.exports import ExportRequest
from cutlass_dsl_fixed.util.overrides import AttributeOverride

from .packing import Uses, pack_by_description

CHANGES_RESULTS = True
NEEDS = ("scalar-arguments",)

# In an object, this and the description's JSON follow the pickled signature, where every unpickler stops. It names
# the format's version, so a function with a description of another one runs unchecked.
_FORMAT = b"\0cutlass-dsl-fixed parameters 1\0"
_USES = "its use of its parameters"  # Among the findings of a trace.
_described: weakref.WeakKeyDictionary[Compilation, list[Described]] = weakref.WeakKeyDictionary()


@step(targets.TRACE)
def describe_the_parameters(
    compilation: Compilation, types: Any, _attributes: Any, args: Any, keywords: Any, signature: inspect.Signature
) -> None:
    """A call of a `@cute.jit` function compiles for its own arguments, and TVM-FFI makes its own checks."""
    dsl = compilation.dsl
    if compilation.compiler is None or dsl is None or dsl.envar.enable_tvm_ffi or dsl.compile_options.enable_tvm_ffi:
        return
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry, is_arg_annotation_constexpr

    examples, describer = dict(zip(signature.parameters, args, strict=False)) | keywords, HostDescriber(types)

    def describe_each() -> list[Described]:
        return [
            describer.describe(parameter, examples[parameter.name])
            for index, parameter in enumerate(signature.parameters.values())
            if not is_arg_annotation_constexpr(parameter.annotation, parameter.name, index, None)
        ]

    with contextlib.suppress(Exception):  # A function whose examples we cannot inspect runs unchecked.
        scope = getattr(dsl, "_jit_arg_adapter_scope", None)
        parameters = JitArgAdapterRegistry.call_with_scope(scope, describe_each) if scope else describe_each()
        # Another library may pass arguments by rules of its own.
        _described[compilation] = parameters if describer.left == 0 else []


@step(targets.TRACE)
def note_what_the_program_uses(compilation: Compilation, module: Any, body: Any, name: str) -> None:
    if parameters := _described.get(compilation):
        from .uses import uses_of

        compilation.findings[_USES] = uses_of(parameters, module, name, body.__code__)


@step(targets.BUILD_HOST_FUNCTION)
def check_each_call(compilation: Compilation) -> None:
    if (parameters := _described.get(compilation)) and hasattr(compilation.result, "execution_args"):
        _check_by(compilation.result, parameters, compilation.findings.get(_USES, {}))


def _check_by(compiled: Any, parameters: list[Described], uses: Uses) -> None:
    execution_args = compiled.execution_args
    if [each.name for each in parameters] == [*execution_args.signature.parameters]:
        execution_args.description = parameters, uses
        # An object file does not say whether its function takes any.
        execution_args.takes_workspaces = compiled.load_from_binary or getattr(compiled, "total_added_arguments", 0) > 0
        _add_the_checks(parameters, uses, execution_args)


def _add_the_checks(parameters: list[Described], uses: Uses, execution_args: Any) -> None:
    execution_args.add_checks = functools.partial(_add_the_checks, parameters, uses)  # An unpickled copy calls it.
    pack_by_description(execution_args, parameters, uses, guard=check_each_call.guard)


@step(targets.DUMP)
def put_the_description_in_the_object(export: ExportRequest) -> None:
    provider = export.compiled.export_provider
    if provider and (description := getattr(export.compiled.execution_args, "description", None)):
        parameters, uses = description
        text = json.dumps({"parameters": [*map(format_1.written, parameters)], "uses": uses})
        processor, trailer = provider.signature_processor, _FORMAT + text.encode()
        describing = AttributeOverride(processor, dumps=lambda signature: processor.dumps(signature) + trailer)
        provider = AttributeOverride(provider, signature_processor=describing)
        export.compiled = AttributeOverride(export.compiled, export_provider=provider)


@wraps("cutlass.base_dsl.jit_executor:JitCompiledFunction.__init__")
def check_each_call_of_a_loaded_function(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    original(self, *args, **kwargs)
    if self.load_from_binary and (address := self.engine.lookup(f"{self.prefix}_args_spec")):
        _, is_described, text = base64.b64decode(ctypes.string_at(address)).rpartition(_FORMAT)
        if is_described:
            stored = json.loads(text)
            _check_by(self, [*map(format_1.read, stored["parameters"])], stored["uses"])
