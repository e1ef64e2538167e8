"""Every process of every job compiles the same kernels again.

A disk cache for `cute.compile`: the wrappers. What they call is imported only once the cache is on.

A hit replaces the compiler's passes and the making of host code, and a direct hit the trace as well. The DSL then
builds its usual object from the live arguments, so calls, headers and exports need nothing from the cache.
"""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from cutlass_dsl_fixed import cache
from cutlass_dsl_fixed.cache import settings
from cutlass_dsl_fixed.cache.direct import as_imported, sources
from cutlass_dsl_fixed.cache.failures import tolerated
from cutlass_dsl_fixed.cache.passes import also_in
from cutlass_dsl_fixed.dsl import compilation as compilations
from cutlass_dsl_fixed.dsl import targets
from cutlass_dsl_fixed.dsl.compilation import Compilation
from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.util.overrides import AttributeOverride
from cutlass_dsl_fixed.util.settings import setting

UPSTREAM_REPORT = 3398

if TYPE_CHECKING:
    from cutlass_dsl_fixed.cache.attempt import Attempt

is_in_use = cache.is_in_use

_PACKAGES_THAT_TRACE = ("", ".utils", ".utils.gemm", ".pipeline", ".cute.experimental", ".cute.experimental.iket")
_EXPERIMENTAL = ("", ".cuda", ".primitives", ".task_scheduling")


def _attempt() -> "Attempt | None":
    return compilation.cache if (compilation := compilations.current()) else None


@step(targets.COMPILE)
def open_the_cache(compilation: Compilation) -> Iterator[None]:
    start = time.perf_counter()
    if setting(settings.SWITCH) or setting(settings.LOG_VARIABLE) or also_in.get() is not None:
        with tolerated():
            # All at once, so that no later step can fail to import.
            from cutlass_dsl_fixed.cache import attempt, host_code, log, pass_results  # noqa: F401

            compilation.cache = attempt.Attempt(compilation.function, dict(compilation.keywords))
    if (this := compilation.cache) is None:
        yield
        return
    try:
        yield
        for finish in this.on_success:
            with this.may_fail():
                finish(compilation.result)
    except BaseException:
        this.reasons = ["the compile failed"]
        raise
    finally:
        this.on_success.clear()
        this.known = None
        with tolerated():
            log.append(this.word, this.function, time.perf_counter() - start, this.why_not_faster())


@wraps("cutlass.base_dsl.dsl:BaseDSL.run_preprocessor")
def defer_the_preprocessor(self: Any, original_function: Any, *, original: Original) -> Any:
    """It runs on the top function before any look-up, and a direct hit has no use for it."""
    attempt = _attempt()
    with tolerated():
        if attempt and attempt.level == settings.DIRECT and attempt.is_yet_to_trace(original_function):
            from cutlass_dsl_fixed.cache.direct.trace import is_within_a_trace, obstacle

            tracer = getattr(self.generate_original_ir, "__globals__", {}).get("__name__", "")
            if tracer.startswith("cutlass._fixes.") and not (is_within_a_trace() or obstacle(self, attempt.keywords)):
                attempt.has_deferred_the_preprocessor = True
                return None
        sources.remember(original_function)
    return original(self, original_function)


@step(targets.TRACE)
def skip_a_known_trace(compilation: Compilation, dsl: Any, body: Any, *args: Any) -> Iterator[bool]:
    """Gives whether the trace can be skipped."""
    attempt, lookup = compilation.cache, None
    if not (attempt and attempt.folders and attempt.is_yet_to_trace(body)):
        yield False
        return
    attempt.top = None
    if not attempt.tries_direct:
        attempt.reasons.append(f"traced, as {settings.SWITCH} is not {settings.DIRECT}")
        yield False
        return
    with attempt.may_fail():
        from cutlass_dsl_fixed.cache.direct.lookup import Lookup
        from cutlass_dsl_fixed.cache.direct.trace import Trace

        lookup = Lookup(attempt, Trace(dsl, body, *args[:6]))
    if lookup and lookup.hits():
        yield True
        return
    if attempt.has_deferred_the_preprocessor:
        location = dsl.decorator_location
        dsl._preprocess_and_replace_code(body)
        dsl.decorator_location = location
    with lookup.watching() if lookup else contextlib.nullcontext():
        yield False
    if lookup:
        lookup.learn()


@step(targets.RUN_PASSES)
def run_through_the_cache(run: Callable[[Any], Any], compiler: Any, module: Any, options: dict[str, Any]) -> Any:
    from cutlass._mlir import ir

    attempt = _attempt()
    if attempt and (attempt.folders or attempt.other is not None):
        wants_reports = options.get("remark_output") or options.get("collect_compiler_diagnostics")
        if (wants_reports or ir._GlobalDebug.flag) and not attempt.known:
            attempt.reasons.append("the compiler is asked for reports")
        else:
            from cutlass_dsl_fixed.cache.pass_results import compiled

            return compiled(run, compiler, module, attempt)
    return run(compiler)


@wraps("cutlass.base_dsl.compiler:Compiler.jit")
def load_cached_host_code(
    self: Any, module: Any, opt_level: int = 2, shared_libs: Any = (), *, original: Original
) -> Any:
    attempt, build = _attempt(), functools.partial(original, self, module, opt_level, shared_libs)
    if not (attempt and attempt.key):
        return build()
    from cutlass_dsl_fixed.cache.host_code import engine_for

    return engine_for(self, module, opt_level, shared_libs, build, attempt)


@on_import("cutlass.cutlass_dsl.tvm_ffi_provider")
def cache_the_objects_of_tvm_ffi(provider: ModuleType) -> Iterator[None]:
    """The provider makes its host code with a native function, which cannot be wrapped where it is defined."""
    yield
    native: Any = vars(provider).get("_aot_support")

    def export_module_to_bytes(module: Any, *args: Any, **options: Any) -> Any:
        attempt, export = _attempt(), native.export_module_to_bytes
        if args or not (attempt and attempt.key):
            return export(module, *args, **options)
        from cutlass_dsl_fixed.cache.host_code import object_for

        return object_for(module, export, options, attempt)

    if native:
        vars(provider)["_aot_support"] = AttributeOverride(native, export_module_to_bytes=export_module_to_bytes)


@on_import(*(f"cutlass{name}" for name in _PACKAGES_THAT_TRACE))
@on_import(*(f"cutlass.experimental{name}" for name in _EXPERIMENTAL), since="4.7.0")
def note_what_the_dsl_defines(package: ModuleType) -> Iterator[None]:
    """With the cache off too, since the program may turn it on later."""
    with as_imported.noting(package):
        yield
    if package.__name__ == "cutlass":
        _prepare()


def _prepare() -> None:
    """The code that does the tracing is best read beside its import, as the files may be replaced later."""
    with contextlib.suppress(Exception):  # The first compile meets it again, and reports it.
        if settings.level() in (settings.DIRECT, settings.VERIFY):
            from cutlass_dsl_fixed.cache import host_code, log, pass_results  # noqa: F401
            from cutlass_dsl_fixed.cache.direct import entry_point, installed, lookup  # noqa: F401

            installed.digest()
