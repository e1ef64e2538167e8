"""Every process of every job compiles the same kernels again.

A disk cache whose key is the traced program. A hit replaces the compiler's passes and the making of host code. The DSL
then builds its usual object from the live arguments, so calls, headers and exports need nothing from the cache.
"""

import contextlib
import functools
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed import cache, settings
from cutlass_dsl_fixed.cache.failures import tolerated
from cutlass_dsl_fixed.cache.loaded import loaded_dsl
from cutlass_dsl_fixed.cache.outcomes import Outcome
from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import snapshot, targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.stages import ModuleCompile, PassRun
from cutlass_dsl_fixed.util.overrides import AttributeOverride

if TYPE_CHECKING:
    from cutlass_dsl_fixed.cache.compiled.query import Query

UPSTREAM_REPORT = 3398
is_in_use = cache.is_in_use


def _current() -> "Query | None":
    return compilation.cache if (compilation := compilations.current()) else None


def _opened(compilation: Compilation) -> contextlib.AbstractContextManager[None]:
    with tolerated():
        from cutlass_dsl_fixed.cache.compiled.query import Query

        compilation.cache = compilation.cache or Query(compilation)
        return compilation.cache.closing()
    return contextlib.nullcontext()


@step(targets.COMPILE)
def open_the_cache(compilation: Compilation) -> Iterator[None]:
    with _opened(compilation):
        yield


@step(targets.COMPILE_MODULE)
def open_the_cache_for_a_call(compilation: Compilation, stage: ModuleCompile) -> Iterator[None]:
    """A call of a `@cute.jit` function compiles only here, and one that the DSL remembers never gets this far."""
    if is_a_call := compilation.compiler is None:
        compilation.keywords["no_cache"] = stage.no_cache
    with _opened(compilation) if is_a_call else contextlib.nullcontext():
        yield


@step(targets.COMPILE_MODULE)
def compile_through_the_cache(query: "Query | None", stage: ModuleCompile) -> Iterator[None]:
    if query is None:
        yield
        return
    from cutlass_dsl_fixed.cache.compiled import on_miss
    from cutlass_dsl_fixed.cache.compiled.query import KEY_ATTRIBUTE

    query.arguments = stage.signature, stage.options.get("full_args"), stage.options.get("full_kwargs")
    if (backend := getattr(stage.dsl.envar, "compiler_backend", "legacy")) != "legacy" and not query.stored:
        query.counts = True
        query.note(f"the compiler's backend {backend} is not cached")
        on_miss.object_to(query)
    yield
    if query.host_code.lazy:
        query.host_code.lazy.hand_to(stage.compiled)
    if stage.dsl_key and query.key and query.key.parts:
        setattr(stage.compiled, KEY_ATTRIBUTE, query.key)


@step(targets.RUN_PASSES)
def ask_the_cache(passes: PassRun) -> None:
    if query := _current():
        from cutlass_dsl_fixed.cache.compiled.compiler_view import bring_in_the_cache

        bring_in_the_cache(query, passes)


@contextlib.contextmanager
def heed_on_miss_while_disabled(compilation: Compilation) -> Iterator[None]:
    """This and the next are no steps: whoever forbids compiles must not get them because this fix is off."""
    if ask_the_cache.is_on or compilation.cache or not settings.CACHE_ON_MISS.text():
        yield
        return
    from cutlass_dsl_fixed.cache.compiled import on_miss
    from cutlass_dsl_fixed.cache.compiled.query import Query

    query = Query(compilation)
    with query.closing():
        if compilation.compiler is not None:
            on_miss.object_to(query)
        else:  # The DSL's own caches may still serve a call.
            compilation.cache = query
        yield


def object_to_the_passes_while_disabled() -> None:
    if not ask_the_cache.is_on and (query := _current()):
        from cutlass_dsl_fixed.cache.compiled import on_miss

        query.counts = True
        on_miss.object_to(query)


@step(targets.RUN_PASSES)
def store_the_finished_module(passes: PassRun) -> None:
    if (query := _current()) and query.finished and query.key:
        with query.entries.may_fail():
            query.entry_point_differs = query.finished.keep(query.key.digest, passes.module)


@wraps("cutlass.base_dsl.compiler:Compiler.jit")
def load_cached_host_code(
    self: Any, module: Any, opt_level: int = 2, shared_libs: Any = (), *, original: Original
) -> Any:
    def build(module: Any) -> Any:
        return original(self, module, opt_level, shared_libs)

    if not ((query := _current()) and query.key):
        return build(module)
    return query.host_code.engine(self, module, opt_level, shared_libs, build, is_new=query.outcome is Outcome.MISS)


@on_import("cutlass")
def note_which_compiler_is_loaded(package: ModuleType) -> Iterator[None]:
    yield
    with tolerated():
        loaded_dsl()


@on_import(*targets.ENTRY_POINT_MAKERS)
def prepare_for_tvm_ffi(module: ModuleType) -> Iterator[None]:
    """Its provider makes host code with a native function, which cannot be wrapped where it is defined."""
    yield
    if module.__name__ == targets.TVM_FFI_PROVIDER and (native := vars(module).get("_aot_support")):
        cached = functools.partial(_export_module_to_bytes, native)
        vars(module)["_aot_support"] = AttributeOverride(native, export_module_to_bytes=cached)
    snapshot.copy_of(module, module.__name__)  # An entry point is stored only while nobody has patched its makers.


def _export_module_to_bytes(native: Any, module: Any, /, *args: Any, **options: Any) -> Any:
    if args or not ((query := _current()) and query.key):
        return native.export_module_to_bytes(module, *args, **options)
    return query.host_code.object_file(module, options, functools.partial(native.export_module_to_bytes, **options))
