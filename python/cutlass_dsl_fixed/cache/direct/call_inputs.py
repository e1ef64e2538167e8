"""A trace that is about to begin, and what it depends on before it runs any of the user's code."""

import functools
import os
import sys
from typing import Any, NamedTuple

from ...signature.example_values import without_example_values
from ...upstream import ownership
from ...upstream.stages import Tracing
from ..compiled.key import checks_launches, compiler_variables, in_one_spelling, keeps_places
from . import code_monitor, installed, patch_inputs
from .fingerprint import Fingerprint

# Settings with which the trace itself prints, keeps files or looks at its callers.
_SHOW_THE_TRACE = ("keep_ir", "keep_ir_clean", "print_ir", "print_after_preprocessor", "loc_tracebacks", "enable_pyir")
# The last two keep files, which only a hit of the default level writes.
_OPTIONS_THAT_TRACE = ("DeviceTarget", "EnablePYIR", "FrontendNext", "KeepPTX", "KeepCUBIN")
# These say where things are on this machine, and not what is made. The target counts in place of the arch.
_LOCAL = {"dump_dir", "cache_dir", "shared_libs", "arch", "jit_cache_max_elems", "DumpDir", "GPUArch"}
_LOCAL |= {"log_level", "log_to_console", "log_to_file", "jit_time_profiling", "warnings_ignore"}
# What the DSL's object keeps from one compile to the next, to no effect on it.
_LEFT_OVER = {"funcBody", "num_kernels", "launch_inner_count", "dump_mlir_path", "cache_hits", "cache_misses"}
_LEFT_OVER |= {"_arch_checked", "_current_func_uses_extension_compilation", "_tvm_ffi_args_spec_converter"}


def obstacle(dsl: Any, keywords: dict[str, Any]) -> str | None:
    """Why this compile needs its trace, whatever the function."""
    if reason := passing_obstacle(dsl):
        return reason
    if keywords.get("trace_finalize_hooks"):
        return "a hook wants the traced program"
    if keywords.get("compile_to_precompiled_mlir"):
        return "the traced program is wanted"
    options = {kind.__name__: option.value for kind, option in dsl.compile_options.options.items()}
    wanted = [name for name in _SHOW_THE_TRACE if getattr(dsl.envar, name, None)]
    wanted += [name for name in _OPTIONS_THAT_TRACE if options.get(name)]
    return f"{wanted[0]} is set" if wanted else None


def passing_obstacle(dsl: Any) -> str | None:
    """Of those reasons, the ones that can come and go while no setting changes."""
    transforms = getattr(sys.modules.get("cutlass._mlir_helpers.op"), "_LOC_TRANSFORMS", None)
    if dsl._trace_finalize_hooks or dsl._scoped_trace_finalize_hooks.get():
        return "a hook wants the traced program"
    if transforms and transforms.get():
        return "the traced program is wanted"
    return code_monitor.obstacle() or ("os.environ was replaced" if type(os.environ) is not os._Environ else None)


def is_within_a_trace() -> bool:
    return sys.modules["cutlass._mlir.ir"].Context.current is not None


class DescribedCall(NamedTuple):
    fingerprint: Fingerprint
    parts: dict[str, str]  # A digest for each input, under its name in the user's words.
    with_places: bool  # Whether files and lines get into the result.


def described(
    tracing: Tracing, fingerprint: Fingerprint, keywords: dict[str, Any], *, is_a_call: bool
) -> DescribedCall:
    """fingerprint: a new one."""
    pipeline = in_one_spelling(tracing.dsl._get_pipeline(keywords.get("pipeline")))
    with_places, changes = checks_launches() or keeps_places(pipeline), installed.patches()
    part, fingerprint.patches = fingerprint.begin, changes
    part("Python, the DSL or this package", installed.digest().hex(), sys.hexversion >> 16, sys.flags.optimize)
    part("the arch", tracing.arch)
    part("an option or a setting", pipeline, compiler_variables(), _settings(tracing), is_a_call)
    describe_the_function_and_its_arguments(tracing, fingerprint)
    part("the type of a run-time argument", *map(str, tracing.types))
    part("the host function's name", tracing.name)
    part("the place of the call", with_places and (sys.modules["cutlass"].__path__, _place_of_the_call()))
    _describe_the_dsls_object(tracing, fingerprint)
    for change in changes:
        if not installed.optional_package_of(change.place):
            part(f"a patch to {change.place}.{change.name}")
            patch_inputs.describe(fingerprint, change)
    for kind, adapter in _others_adapters():
        part(f"the adapter for {kind}")
        fingerprint.describe(adapter)
    return DescribedCall(fingerprint, fingerprint.parts(), with_places)


def describe_the_function_and_its_arguments(tracing: Tracing, fingerprint: Fingerprint) -> None:
    fingerprint.begin("the function")
    fingerprint.describe((tracing.function, tuple(tracing.module_attributes.items())))
    kind_of = functools.partial(_kind_of, {kind for kind, _ in _others_adapters()})
    given = [*tracing.args, *tracing.keyword_args.values()]
    arguments = without_example_values(tracing.function, given, tracing.signature, kind_of)
    for (name, parameter), argument in zip(tracing.signature.parameters.items(), arguments, strict=True):
        fingerprint.begin(f"the argument {name}")
        fingerprint.describe(parameter.annotation, True)
        fingerprint.describe_object(argument, lambda each, name=name: fingerprint.begin(f"{name}.{each}"))  # type: ignore[misc]


def _settings(tracing: Tracing) -> list[tuple[str, Any]]:
    options = tracing.dsl.compile_options
    chosen = [(kind.__name__, vars(option)) for kind, option in options.options.items()]
    chosen += [item for item in vars(options).items() if item[0] != "options"]
    chosen += [item for item in vars(tracing.dsl.envar).items() if item[0][0] != "_"]
    return [(name, sorted(v) if isinstance(v, set | frozenset) else v) for name, v in chosen if name not in _LOCAL]


def _describe_the_dsls_object(tracing: Tracing, fingerprint: Fingerprint) -> None:
    dsl, first = tracing.dsl, len(fingerprint.functions)
    fingerprint.begin("the DSL's object")
    fingerprint.describe(type(dsl), True)
    for owner in (dsl, dsl.preprocessor, dsl.compiler_provider):
        for name, value in vars(owner).items():
            is_a_setting = owner is dsl and isinstance(value, int | str)
            if (is_a_setting or callable(value)) and name not in _LEFT_OVER:
                fingerprint.describe((name, value))
    patch_inputs.describe_all_that_could_run(fingerprint, first)


def _kind_of(adapted: set[str], leaf: Any, is_an_example: bool) -> Any:
    """Of a run-time argument the trace sees the type alone. MLIR's does not say whether it is signed.

    adapted: the types with an adapter that is not the DSL's, which may make a constant of anything in the example.
    """
    kind = type(leaf)
    if not adapted.isdisjoint(map(_name_of, kind.__mro__)):
        return leaf
    if kind.__module__ == "cutlass.cute.runtime" and kind.__name__.endswith(("Tensor", "Pointer")):
        return kind, getattr(leaf, "element_type", None) or leaf.dtype
    is_the_users_number = hasattr(kind, "mlir_type") and not ownership.is_the_dsls_module(kind.__module__)
    return (kind.__qualname__, str(getattr(leaf, "dtype", ""))) if is_an_example and not is_the_users_number else leaf


def _name_of(kind: type | str) -> str:
    """An adapter may be registered under the name of its type."""
    return kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__qualname__}"


def adapter_tables() -> list[dict[Any, Any]]:
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry

    known = vars(JitArgAdapterRegistry)
    tables = [table for name, table in known.items() if name.endswith("_adapter_registry")]
    return [*tables, *known.get("scoped_jit_arg_adapter_registries", {}).values()]


def _others_adapters() -> list[tuple[str, Any]]:
    pairs = ((_name_of(kind), adapter) for table in adapter_tables() for kind, adapter in table.items())
    others = [pair for pair in pairs if not ownership.is_the_dsls_module(str(getattr(pair[1], "__module__", "")))]
    return sorted(others, key=lambda pair: pair[0])


def _place_of_the_call() -> str:
    """The program's call of `cute.compile`. Our steps are context managers, so `contextlib` lies between."""
    frame: Any = sys._getframe()
    while frame.f_back:
        module = str(frame.f_globals.get("__name__"))
        if module != "contextlib" and not ownership.is_the_dsls_module(module):
            break
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
