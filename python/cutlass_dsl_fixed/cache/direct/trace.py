"""A trace that is about to begin, and everything that it could depend on."""

import functools
import inspect
import sys
from types import FunctionType
from typing import Any, NamedTuple

from ...dsl.example_values import without_example_values
from ..key import checks_launches, compiler_variables, in_one_spelling, keeps_places
from . import NotFingerprintable, as_imported, installed, libraries
from .fingerprint import Fingerprint

# Settings with which the trace itself prints, keeps files or looks at its callers.
_SHOW_THE_TRACE = ("keep_ir", "keep_ir_clean", "print_ir", "print_after_preprocessor", "loc_tracebacks", "enable_pyir")
_OPTIONS_THAT_TRACE = ("DeviceTarget", "EnablePYIR", "FrontendNext")
# These say where things are on this machine, and not what is made. The target counts in place of the arch.
_LOCAL = {"dump_dir", "cache_dir", "shared_libs", "arch", "jit_cache_max_elems", "DumpDir", "GPUArch"}
_LOCAL |= {"log_level", "log_to_console", "log_to_file", "jit_time_profiling", "warnings_ignore"}
# What the DSL's object keeps from one compile to the next, to no effect on it.
_LEFT_OVER = {"funcBody", "num_kernels", "launch_inner_count", "dump_mlir_path", "cache_hits", "cache_misses"}
_LEFT_OVER |= {"_arch_checked", "_current_func_uses_extension_compilation", "_tvm_ffi_args_spec_converter"}


def obstacle(dsl: Any, keywords: dict[str, Any]) -> str | None:
    """Why this compile needs its trace, whatever the function."""
    options = {kind.__name__: option.value for kind, option in dsl.compile_options.options.items()}
    transforms = getattr(sys.modules.get("cutlass._mlir_helpers.op"), "_LOC_TRANSFORMS", None)
    if keywords.get("trace_finalize_hooks") or dsl._trace_finalize_hooks or dsl._scoped_trace_finalize_hooks.get():
        return "a hook wants the traced program"
    if keywords.get("compile_to_precompiled_mlir") or (transforms and transforms.get()):
        return "the traced program is wanted"
    wanted = [name for name in _SHOW_THE_TRACE if getattr(dsl.envar, name, None)]
    wanted += [name for name in _OPTIONS_THAT_TRACE if options.get(name)]
    return f"{wanted[0]} is set" if wanted else None


def is_within_a_trace() -> bool:
    from cutlass._mlir import ir

    return ir.Context.current is not None


class Trace(NamedTuple):
    """The arguments of generate_original_ir."""

    dsl: Any
    function: Any
    name: str
    types: list[Any]
    module_attributes: dict[str, str]
    args: Any
    keyword_args: dict[str, Any]
    signature: inspect.Signature

    @property
    def arch(self) -> str:
        return str(self.dsl.compile_options.gpu_arch or self.dsl.envar.arch)

    def described(self, keywords: dict[str, Any], earlier: Fingerprint | None = None) -> tuple[Fingerprint, bytes]:
        pipeline = in_one_spelling(self.dsl._get_pipeline(keywords.get("pipeline")))
        fingerprint = Fingerprint(with_places=checks_launches() or keeps_places(pipeline), earlier=earlier)
        fingerprint.add(f"{installed.digest().hex()} {compiler_variables()} {sys.flags.optimize}")
        fingerprint.add(f"{self.name!r} {[*map(str, self.types)]} {self.arch} {pipeline!r}")
        if fingerprint.with_places:
            fingerprint.add(f"{sys.modules['cutlass'].__path__} {_place_of_the_call()}")
        self._describe_the_call(fingerprint)
        self._describe_the_dsl(fingerprint)
        fingerprint.finish()
        if "envar" in fingerprint.names:
            fingerprint.add(str(self.dsl.envar.arch))
        if fingerprint.names & libraries.ASK_THE_GPU and "gpu-facts" not in installed.fixes():
            raise NotFingerprintable("it can ask the GPU, and the fix gpu-facts is off")
        return fingerprint, fingerprint.digest()

    def _describe_the_call(self, fingerprint: Fingerprint) -> None:
        annotations = tuple(parameter.annotation for parameter in self.signature.parameters.values())
        fingerprint.describe((tuple(self.signature.parameters), annotations), as_a_type=True)
        arguments = [*self.args, *self.keyword_args.values()]
        if [*self.signature.parameters][:1] == ["self"]:
            fingerprint.classes.of_the_kernel = type(arguments[0]).__mro__
        kind_of = functools.partial(_kind_of, {kind for kind, _ in _others_adapters()})
        fingerprint.describe(tuple(without_example_values(self.function, arguments, self.signature, kind_of)))
        fingerprint.describe((self.function, tuple(self.module_attributes.items())))

    def _describe_the_dsl(self, fingerprint: Fingerprint) -> None:
        dsl, options = self.dsl, self.dsl.compile_options
        fingerprint.within = "the DSL's settings"
        fingerprint.describe(type(dsl), as_a_type=True)
        chosen = [(kind.__name__, vars(option)) for kind, option in options.options.items()]
        chosen += [item for item in vars(options).items() if item[0] != "options"]
        chosen += [item for item in vars(dsl.envar).items() if item[0][0] != "_"]
        fingerprint.add(
            repr(
                [(name, sorted(v) if isinstance(v, set | frozenset) else v) for name, v in chosen if name not in _LOCAL]
            )
        )
        for owner in (dsl, dsl.preprocessor, dsl.compiler_provider):
            for name, value in vars(owner).items():
                is_a_setting = owner is dsl and isinstance(value, int | str)
                if (is_a_setting or callable(value)) and name not in _LEFT_OVER:
                    fingerprint.describe((name, value))
        describe_changes(fingerprint, as_imported.TRACING)
        fingerprint.within = "an adapter"
        fingerprint.describe(_others_adapters())


def describe_changes(fingerprint: Fingerprint, part: str) -> None:
    for place, name, value, is_new_in_a_module in as_imported.changes(part):
        fingerprint.within = f"a patch to {place}.{name}"
        if is_new_in_a_module and name not in __builtins__:  # type: ignore[operator]
            fingerprint.follow_if(place, {name: value})
        else:
            if ":" in place and type(value) is FunctionType:
                fingerprint.methods_of_the_dsl.append(value)
            fingerprint.describe((place, name, value))


def _kind_of(adapted: set[str], leaf: Any, is_an_example: bool) -> Any:
    """Of a run-time argument the trace sees the type alone. MLIR's does not say whether it is signed.

    adapted: the types with an adapter that is not the DSL's, which may make a constant of anything in the example.
    """
    kind = type(leaf)
    if not adapted.isdisjoint(map(_name_of, kind.__mro__)):
        return leaf
    if kind.__module__ == "cutlass.cute.runtime" and kind.__name__.endswith(("Tensor", "Pointer")):
        return kind, getattr(leaf, "element_type", None) or leaf.dtype
    return (kind.__qualname__, str(getattr(leaf, "dtype", ""))) if is_an_example else leaf


def _name_of(kind: type | str) -> str:
    """An adapter may be registered under the name of its type."""
    return kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__qualname__}"


def _others_adapters() -> tuple[Any, ...]:
    from cutlass.base_dsl.runtime.jit_arg_adapters import JitArgAdapterRegistry

    known = vars(JitArgAdapterRegistry)
    tables = [table for name, table in known.items() if name.endswith("_adapter_registry")]
    tables += known.get("scoped_jit_arg_adapter_registries", {}).values()
    pairs = (pair for table in tables for pair in table.items())
    return tuple(
        (_name_of(kind), adapter)
        for kind, adapter in pairs
        if not libraries.is_the_dsls(str(getattr(adapter, "__module__", "")))
    )


def _place_of_the_call() -> str:
    """The program's call of `cute.compile`. Our steps are context managers, so `contextlib` lies between."""
    frame: Any = sys._getframe()
    while frame.f_back:
        module = str(frame.f_globals.get("__name__"))
        if module != "contextlib" and not libraries.is_the_dsls(module):
            break
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
