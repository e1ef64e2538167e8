"""A disk cache for `cute.compile`: the wrappers. What they call is imported only once the cache is on.

A hit replaces the compiler's passes and the making of host code, and a direct hit the trace as well. The DSL then
builds its usual object from the live arguments, so calls, headers and exports need nothing from the cache.
"""

import contextlib
import functools
import time
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._fixes.support.messages import setting
from .._fixes.support.rebind import Amended
from . import settings
from .direct import as_imported, sources
from .failures import tolerated
from .passes import also_in

if TYPE_CHECKING:
    from .attempt import Attempt

_current: ContextVar["Attempt | None"] = ContextVar("attempt", default=None)
_can_skip_the_trace: set[Callable[..., Any]] = set()


def choose_the_cache_for_this_compile(compile_function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(compile_function)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if not (setting(settings.SWITCH) or setting(settings.LOG_VARIABLE) or also_in.get() is not None):
            return compile_function(*args, **kwargs)
        start, this = time.perf_counter(), None
        with tolerated():
            # All at once, so that no later step can fail to import.
            from . import attempt, host_code, log, pass_results  # noqa: F401

            this = attempt.Attempt(args[1] if args[1:] else kwargs.get("func"), kwargs)
        if this is None:
            return compile_function(*args, **kwargs)
        token = _current.set(this)
        try:
            compiled = compile_function(*args, **kwargs)
            for finish in this.on_success:
                with this.may_fail():
                    finish(compiled)
            return compiled
        except BaseException:
            this.reasons = ["the compile failed"]
            raise
        finally:
            _current.reset(token)
            this.on_success.clear()
            this.known = None
            with tolerated():
                log.append(this.word, this.function, time.perf_counter() - start, this.why_not_faster())

    return replacement


def defer_the_preprocessor(run_preprocessor: Callable[..., Any]) -> Callable[..., Any]:
    """It runs on the top function before any look-up, and a direct hit has no use for it."""

    @functools.wraps(run_preprocessor)
    def replacement(self: Any, original_function: Any) -> Any:
        attempt = _current.get()
        with tolerated():
            if attempt and attempt.level == settings.DIRECT and attempt.is_yet_to_trace(original_function):
                from .direct.trace import is_within_a_trace, obstacle

                skipper = getattr(self.generate_original_ir, "__func__", None)
                if skipper in _can_skip_the_trace and not (is_within_a_trace() or obstacle(self, attempt.keywords)):
                    attempt.has_deferred_the_preprocessor = True
                    return None
            sources.remember(original_function)
        return run_preprocessor(self, original_function)

    return replacement


def skip_a_known_trace(generate_original_ir: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(generate_original_ir)
    def replacement(self: Any, ir: Any, func: Any, funcBody: Any, *args: Any, **kwargs: Any) -> Any:
        attempt = _current.get()
        if not (attempt and attempt.folders and attempt.is_yet_to_trace(funcBody)):
            return generate_original_ir(self, ir, func, funcBody, *args, **kwargs)
        attempt.top = None
        if not attempt.tries_direct:
            attempt.reasons.append(f"traced, as {settings.SWITCH} is not {settings.DIRECT}")
            return generate_original_ir(self, ir, func, funcBody, *args, **kwargs)
        lookup = None
        with attempt.may_fail():
            from .direct.lookup import Lookup
            from .direct.trace import Trace

            lookup = Lookup(attempt, Trace(self, funcBody, *args[:6]))
        if lookup and lookup.hits():
            return ir.Module.create(loc=self.get_ir_location(kwargs.get("location"))), None, None
        if attempt.has_deferred_the_preprocessor:
            location = self.decorator_location
            self._preprocess_and_replace_code(funcBody)
            self.decorator_location = location
        with lookup.watching() if lookup else contextlib.nullcontext():
            traced = generate_original_ir(self, ir, func, funcBody, *args, **kwargs)
        if lookup:
            lookup.learn()
        return traced

    _can_skip_the_trace.add(replacement)
    return replacement


def replace_the_passes_with_a_cached_result(compile_module: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(compile_module)
    def replacement(self: Any, module: Any, pipeline: str, *args: Any, **kwargs: Any) -> Any:
        from cutlass._mlir import ir

        attempt = _current.get()
        if attempt and (attempt.folders or attempt.other is not None):
            wants_reports = kwargs.get("remark_output") or kwargs.get("collect_compiler_diagnostics")
            if (wants_reports or ir._GlobalDebug.flag) and not attempt.known:
                attempt.reasons.append("the compiler is asked for reports")
            else:
                from .pass_results import compiled

                return compiled(
                    lambda view: compile_module(view, module, pipeline, *args, **kwargs), self, module, attempt
                )
        return compile_module(self, module, pipeline, *args, **kwargs)

    return replacement


def load_cached_host_code(jit: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(jit)
    def replacement(self: Any, module: Any, opt_level: int = 2, shared_libs: Any = ()) -> Any:
        attempt, build = _current.get(), functools.partial(jit, self, module, opt_level, shared_libs)
        if not (attempt and attempt.key):
            return build()
        from .host_code import engine_for

        return engine_for(self, module, opt_level, shared_libs, build, attempt)

    return replacement


def cache_the_objects_of_tvm_ffi(execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
    """The provider makes its host code with a native function, which cannot be wrapped where it is defined."""

    def replacement(provider: ModuleType) -> None:
        execute(provider)
        native = vars(provider).get("_aot_support")

        def export_module_to_bytes(module: Any, *args: Any, **options: Any) -> Any:
            attempt, export = _current.get(), native.export_module_to_bytes  # type: ignore[union-attr]
            if args or not (attempt and attempt.key):
                return export(module, *args, **options)
            from .host_code import object_for

            return object_for(module, export, options, attempt)

        if native:
            vars(provider)["_aot_support"] = Amended(native, export_module_to_bytes=export_module_to_bytes)

    return replacement


def note_what_the_dsl_defines(execute: Callable[[ModuleType], None]) -> Callable[[ModuleType], None]:
    """With the cache off too, since the program may turn it on later."""

    def replacement(package: ModuleType) -> None:
        with as_imported.noting(package):
            execute(package)
        if package.__name__ == "cutlass":
            _prepare()

    return replacement


def _prepare() -> None:
    """The code that does the tracing is best read beside its import, as the files may be replaced later."""
    with contextlib.suppress(Exception):  # The first compile meets it again, and reports it.
        if settings.level() in (settings.DIRECT, settings.VERIFY):
            from . import host_code, log, pass_results  # noqa: F401
            from .direct import entry_point, installed, lookup  # noqa: F401

            installed.digest()
