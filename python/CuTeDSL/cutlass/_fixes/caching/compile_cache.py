"""Every process of every job compiles the same kernels again.

A disk cache for compiles. This file has the places where it meets a compile. The work is in
cutlass_dsl_fixed.cache, most of which is imported only at the first compile.

A hit replaces the compiler's passes and the making of host code, and a direct hit the trace as well. The DSL then
builds its usual object from the live arguments, so calls, headers and exports need nothing from the cache.
"""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed import cache, settings
from cutlass_dsl_fixed.cache import dsl_snapshot, preprocessor_snapshot, sources
from cutlass_dsl_fixed.cache.failures import tolerated
from cutlass_dsl_fixed.cache.loaded import loaded_dsl
from cutlass_dsl_fixed.cache.on_miss import Refusal
from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.rewriting import PREPROCESSOR
from cutlass_dsl_fixed.util.overrides import AttributeOverride

UPSTREAM_REPORT = 3398

if TYPE_CHECKING:
    from cutlass_dsl_fixed.cache.cached_compile import CachedCompile
    from cutlass_dsl_fixed.cache.preprocessed import Preprocessing

is_in_use = cache.is_in_use

_PACKAGES_THAT_TRACE = ("", ".utils", ".utils.gemm", ".pipeline", ".cute.experimental", ".cute.experimental.iket")
_EXPERIMENTAL = ("", ".cuda", ".primitives", ".task_scheduling")


def _current() -> "CachedCompile | None":
    return compilation.cache if (compilation := compilations.current()) else None


def _open(compilation: Compilation) -> None:
    with tolerated():
        from cutlass_dsl_fixed.cache.cached_compile import CachedCompile

        compilation.cache = CachedCompile(compilation.function, compilation.keywords, compilation.started)


@contextlib.contextmanager
def _closing(compilation: Compilation) -> Iterator[None]:
    """Round the rest of the compile, which leaves its function in `compilation.result`."""
    if (cached := compilation.cache) is None:
        yield
        return

    def close(error: BaseException | None) -> None:
        with tolerated():
            cached.close(error, is_a_call=compilation.compiler is None)

    try:
        yield
        cached.finish(compilation.result)
    except BaseException as error:
        close(error)
        if isinstance(error, Refusal):
            raise cache.CacheMissError(*error.args) from None
        raise
    close(None)


@step(targets.COMPILE)
def open_the_cache(compilation: Compilation) -> Iterator[None]:
    _open(compilation)
    with _closing(compilation):
        yield


@step(targets.CALL)
def repeat_a_known_call(dsl: Any, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Gives the function's result in a tuple, if it has launched."""
    if (known := vars(function).get(sources.KNOWN_CALLS)) and compilations.current() is None:
        return known.repeat(dsl, function, args, kwargs)
    return None


@step(targets.CALL)
def open_the_cache_for_a_call(function: Any, args: Any, kwargs: dict[str, Any]) -> Iterator[None]:
    """Only for the direct level, which must come before the trace. The others wait for `compile_through_the_cache`."""
    compilation = None
    is_from_python = compilations.current() is None and "compile_only" not in kwargs
    if is_from_python and _is_direct() and sources.ALWAYS_TRACED not in vars(function):
        _open(compilation := Compilation(function, dict(kwargs)))
    if compilation is None or (cached := compilation.cache) is None:
        yield
        return
    with compilations.set_current(compilation):
        yield
    cached.finish_a_call(args, kwargs)


def _is_direct() -> bool:
    with contextlib.suppress(settings.SettingError):  # Opening the cache reports it.
        return settings.CACHE.get() in (settings.DIRECT, settings.VERIFY)
    return False


@wraps("cutlass.base_dsl.dsl:BaseDSL.compile_and_cache")
def compile_through_the_cache(self: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """For a call of a `@cute.jit` function this is all of the compile. One that the DSL remembers skips it."""
    compilation = compilations.current()
    if compilation is None or len(args) < 6:
        return original(self, *args, **kwargs)
    dsl_key, signature, no_cache, is_a_call = args[1], *args[4:6], compilation.compiler is None
    if is_a_call and compilation.cache is None:
        compilation.keywords["no_cache"] = no_cache
        _open(compilation)
    if (cached := compilation.cache) is None:
        return original(self, *args, **kwargs)
    with _closing(compilation) if is_a_call else contextlib.nullcontext():
        cached.begin_to_compile(self, signature, kwargs.get("full_args"), kwargs.get("full_kwargs"))
        # The DSL's files would serve in place of our entry, or be written from a module that is not parsed yet.
        skips_the_dsls_files = cached.has_a_record() and not no_cache
        compiled = original(self, *args[:5], no_cache or skips_the_dsls_files, *args[6:], **kwargs)
        cached.hand_over_the_module(compiled)
        if skips_the_dsls_files:
            self.jit_cache.set(dsl_key, compiled, funcBody=kwargs.get("funcBody"))
        compilation.result = compiled
    return compiled


@wraps("cutlass.base_dsl.dsl:BaseDSL.run_preprocessor")
def defer_the_preprocessor(self: Any, original_function: Any, *, original: Original) -> Any:
    """It runs on the function to compile before any look-up, and a direct hit has no use for it."""
    compilation, cached = compilations.current(), _current()
    with tolerated():
        is_the_one_to_compile = compilation and cached and compilation.is_about_to_trace(original_function)
        if cached and is_the_one_to_compile and cached.defer_the_preprocessor(self):
            return None
    with sources.preprocessing(), _keep_the_preprocessed_code(self):
        rewritten = original(self, original_function)
        with tolerated():
            sources.remember(original_function, rewritten)
    return rewritten


def _keep_the_preprocessed_code(dsl: Any) -> contextlib.AbstractContextManager[None]:
    with tolerated():
        from cutlass_dsl_fixed.cache import cached_compile, entries, preprocessed

        found = cached.entries if (cached := _current()) else entries.Entries(cached_compile.open_folders({})[0])
        return preprocessed.around_the_preprocessor(dsl, found)
    return contextlib.nullcontext()


def _preprocessing() -> "Preprocessing | None":
    module = sys.modules.get("cutlass_dsl_fixed.cache.preprocessed")
    return module.current() if module else None


@step(targets.PREPROCESS)
def load_the_preprocessed_code(preprocessor: Any, function: Any) -> bool:
    """Returns whether there is nothing to rewrite, since `run_the_stored_code` has the result."""
    with tolerated():
        return bool((preprocessing := _preprocessing()) and preprocessing.load(preprocessor, function))
    return False


@wraps(f"{PREPROCESSOR}:DSLPreprocessor._inject_default_arg_values")
def note_the_names_of_defaults(self: Any, function: Any, names: Any, *, original: Original) -> None:
    if preprocessing := _preprocessing():
        preprocessing.note_the_defaults(names)
    original(self, function, names)


@wraps("cutlass.base_dsl.ast_helpers:register_deferred_for_error", since="4.9.0")
def give_an_error_a_lasting_number(error: BaseException, *, original: Original) -> Any:
    number = original(error)
    return preprocessing.renumber(number) if (preprocessing := _preprocessing()) else number


@wraps(f"{PREPROCESSOR}:DSLPreprocessor.exec")
def run_the_stored_code(self: Any, name: str, function: Any, code: Any, scope: Any, *, original: Original) -> Any:
    preprocessing = _preprocessing()
    return original(self, name, function, preprocessing.code_to_run(code) if preprocessing else code, scope)


@on_import(PREPROCESSOR)
def note_what_the_preprocessor_defines(module: ModuleType) -> Iterator[None]:
    yield
    preprocessor_snapshot.take(module)


@step(targets.TRACE)
def skip_a_known_trace(compilation: Compilation, body: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Gives what the trace would, or None if it must run."""
    is_ours = compilation.cache and compilation.is_of(body)
    return compilation.cache.skip_the_trace(compilation, body, args, kwargs) if is_ours else None


@step(targets.TRACE)
def record_the_trace(compilation: Compilation, body: Any) -> Iterator[None]:
    is_ours = compilation.cache and compilation.is_of(body)
    with compilation.cache.around_the_trace(body) if is_ours else contextlib.nullcontext():
        yield


@step(targets.FINISH_TRACE)
def end_the_users_code(compilation: Compilation | None) -> None:
    if compilation and compilation.cache and compilation.cache.direct:
        compilation.cache.direct.end_the_users_code()


@step(targets.TRACE)
def learn_from_the_trace(compilation: Compilation, body: Any, traced: Any) -> None:
    if compilation.cache and compilation.is_of(body):
        compilation.cache.learn_from_the_trace(traced)


@step(targets.SET_UP_DIAGNOSTICS)
def needs_no_diagnostics() -> bool:
    """After a direct hit no pass runs. And a handler would stay on the context, which goes on to the next compile."""
    return bool((cached := _current()) and cached.stored_module)


@wraps("cutlass.base_dsl.tvm_ffi_builder.mlir_builder:MLIRTypeBuilder.struct_type")
def name_structs_as_in_a_new_context(self: Any, *, original: Original, **kwargs: Any) -> Any:
    """A direct hit may have left TVM-FFI's structs in this one."""
    spare_context = sys.modules.get("cutlass_dsl_fixed.cache.direct.spare_context")
    struct = spare_context and spare_context.struct_without_a_number(**kwargs)
    return original(self, **kwargs) if struct is None else struct


@step(targets.DECLARE_ARGUMENTS)
def prepare_no_header_for_tvm_ffi() -> None:
    """Its export has none, and to prepare one is a tenth of a hit. The DSL keeps the error for whoever asks for one."""
    if compilations.is_for_tvm_ffi():
        raise ValueError("the function was compiled for TVM-FFI. Compile it without --enable-tvm-ffi")


@step(targets.RUN_PASSES)
def load_the_finished_module(compiler: Any, module: Any) -> bool:
    """Returns whether `module` now holds all that the passes and the steps after them would make."""
    return cached.load_the_finished_module(compiler, module) if (cached := _current()) else False


@step(targets.RUN_PASSES)
def ask_the_cache_before_the_passes(compiler: Any, module: Any, options: dict[str, Any]) -> Any:
    """Returns the compiler object to go on with."""
    return cached.with_cached_passes(compiler, module, options) if (cached := _current()) else compiler


@step(targets.RUN_PASSES)
def store_the_finished_module(module: Any) -> None:
    if cached := _current():
        cached.store_the_finished_module(module)


@wraps("cutlass.base_dsl.compiler:Compiler.jit")
def load_cached_host_code(
    self: Any, module: Any, opt_level: int = 2, shared_libs: Any = (), *, original: Original
) -> Any:
    def build(module: Any) -> Any:
        return original(self, module, opt_level, shared_libs)

    return cached.engine(self, module, opt_level, shared_libs, build) if (cached := _current()) else build(module)


@on_import("cutlass.cutlass_dsl.tvm_ffi_provider")
def cache_the_objects_of_tvm_ffi(provider: ModuleType) -> Iterator[None]:
    """The provider makes its host code with a native function, which cannot be wrapped where it is defined."""
    yield
    native: Any = vars(provider).get("_aot_support")

    def export_module_to_bytes(module: Any, *args: Any, **options: Any) -> Any:
        def export(module: Any) -> Any:
            return native.export_module_to_bytes(module, *args, **options)

        return cached.host_object(module, options, export) if not args and (cached := _current()) else export(module)

    if native:
        vars(provider)["_aot_support"] = AttributeOverride(native, export_module_to_bytes=export_module_to_bytes)


@on_import(*(f"cutlass{name}" for name in _PACKAGES_THAT_TRACE))
@on_import(*(f"cutlass.experimental{name}" for name in _EXPERIMENTAL), since="4.7.0")
def note_what_the_dsl_defines(package: ModuleType) -> Iterator[None]:
    """At every level, since the program may choose `direct` later."""
    with dsl_snapshot.taken_after_the_import(package):
        yield
    with tolerated():
        loaded_dsl()
    if dsl_snapshot.namespaces:
        _load_the_direct_level()


def _load_the_direct_level() -> None:
    """Its key holds a digest of the DSL's files and ours. That is taken now, before an upgrade can replace them."""
    with tolerated():
        if _is_direct():
            from cutlass_dsl_fixed.cache import cached_compile  # noqa: F401
            from cutlass_dsl_fixed.cache.direct import lazy_module, repeated_calls, spare_context  # noqa: F401
            from cutlass_dsl_fixed.cache.direct.as_imported import take_in_the_snapshot
            from cutlass_dsl_fixed.cache.direct.installed import digest

            digest()
            take_in_the_snapshot()
