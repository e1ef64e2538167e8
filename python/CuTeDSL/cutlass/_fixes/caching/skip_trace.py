"""A function is traced again at each compile, and at each call, though nothing that it reads has changed.

The cache's direct level, which `CUTLASS_DSL_FIXED_CACHE=direct` asks for. A record of one trace leads the next compile
to its entry in the compile cache. Until it is asked for, this only notes what a record could not find out later.
"""

import contextlib
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed import cache, settings
from cutlass_dsl_fixed.cache import jit_functions
from cutlass_dsl_fixed.cache.failures import tolerated
from cutlass_dsl_fixed.overlay import on_import, step
from cutlass_dsl_fixed.upstream import compilation as compilations
from cutlass_dsl_fixed.upstream import ownership, snapshot, targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.stages import JitCall, ModuleCompile, PreprocessorRun, Tracing

NEEDS = ("compile-cache",)
NEEDS_A_KNOWN_SERIES = True  # A new tracer may read something that our records do not hold.

_PACKAGES_THAT_TRACE = ("", ".utils", ".utils.gemm", ".pipeline", ".cute.experimental", ".cute.experimental.iket")
_EXPERIMENTAL = ("", ".cuda", ".primitives", ".task_scheduling")


def _is_asked_for() -> bool:
    return settings.CACHE.text().lower() in (settings.DIRECT, settings.VERIFY)


def is_in_use() -> bool:
    return _is_asked_for() and cache.is_in_use()


@on_import(*(f"cutlass{name}" for name in _PACKAGES_THAT_TRACE))
@on_import(*(f"cutlass.experimental{name}" for name in _EXPERIMENTAL), since="4.7.0")
def take_a_snapshot_of_the_dsl(package: ModuleType) -> Iterator[None]:
    """At every level, since the program may choose `direct` later."""
    with snapshot.taken_after_the_import(package):
        yield
    if snapshot.fresh and _is_asked_for():
        with tolerated():  # Our code is loaded, and its digest taken, before an upgrade can replace the files.
            from cutlass_dsl_fixed.cache.compiled import compiler_view  # noqa: F401
            from cutlass_dsl_fixed.cache.direct import installed, repeated_calls  # noqa: F401
            from cutlass_dsl_fixed.upstream.patches import take_in_the_snapshot

            installed.digest()
            take_in_the_snapshot()


@step(targets.CALL)
def repeat_a_known_call(call: JitCall) -> None:
    if (known := vars(call.function).get(jit_functions.KNOWN_CALLS)) and compilations.current() is None:
        known.repeat(call)


@step(targets.CALL)
def remember_the_call(call: JitCall) -> Iterator[None]:
    """It opens the cache, which a call otherwise does only after its trace."""
    is_from_python = compilations.current() is None and "compile_only" not in call.kwargs
    if not (is_from_python and _is_asked_for()) or jit_functions.ALWAYS_TRACED in vars(call.function):
        yield
        return
    compilation = Compilation(call.function, dict(call.kwargs))
    with tolerated():
        from cutlass_dsl_fixed.cache.compiled.query import Query
        from cutlass_dsl_fixed.cache.direct.repeated_calls import after_the_launch, to_verify

        expected = to_verify(call)
        compilation.cache = Query(compilation)
    with compilations.set_current(compilation):
        yield
    if compilation.lookup:
        after_the_launch(compilation.lookup, call, expected)


@step(targets.RUN_PREPROCESSOR)
def defer_the_preprocessor(run: PreprocessorRun) -> None:
    """It runs on the function to compile before any look-up, and a direct hit has no use for it."""
    compilation = compilations.current()
    if not (compilation and compilation.cache and compilation.cache.entries.folders and _is_asked_for()):
        return
    with tolerated():
        from cutlass_dsl_fixed.cache.direct.call_inputs import is_within_a_trace, obstacle

        # Only if the trace will come through our wrapper, which makes up for it.
        is_traced_by_us = ownership.is_ours(
            getattr(run.dsl.generate_original_ir, "__globals__", {}).get("__file__", "")
        )
        if is_traced_by_us and compilation.is_about_to_trace(run.function) and not is_within_a_trace():
            run.is_deferred = compilation.is_preprocessor_deferred = not obstacle(run.dsl, compilation.keywords)


@step(targets.RUN_PREPROCESSOR)
def keep_the_original_code(run: PreprocessorRun) -> Iterator[None]:
    with jit_functions.preprocessing():
        yield
        with tolerated():
            jit_functions.remember(run.function, run.rewritten)


@step(targets.TRACE)
def look_for_a_record(compilation: Compilation, tracing: Tracing) -> None:
    query = compilation.cache
    if not (query and query.entries.folders and compilation.is_of(tracing.function)) or compilation.lookup:
        return
    if not _is_asked_for():
        query.note(f"traced, as {settings.CACHE} is not {settings.DIRECT}")
    elif compilation.dsl is None:
        query.note("traced, as another library has replaced generate_mlir")
    else:
        with query.entries.may_fail():
            from cutlass_dsl_fixed.cache.direct.lookup import Lookup

            query.level, compilation.lookup = settings.CACHE.get(), Lookup(compilation, query, tracing)
        if compilation.lookup:
            compilation.lookup.skip_the_trace()


@step(targets.TRACE)
def watch_the_trace(compilation: Compilation, tracing: Tracing) -> Iterator[None]:
    lookup = compilation.lookup
    with lookup.recording() if lookup and lookup.tracing is tracing else contextlib.nullcontext():
        if compilation.is_preprocessor_deferred and compilation.is_of(tracing.function):
            compilation.is_preprocessor_deferred, location = False, tracing.dsl.decorator_location
            tracing.dsl._preprocess_and_replace_code(tracing.function)
            tracing.dsl.decorator_location = location
        yield


@step(targets.FINISH_TRACE)
def end_the_users_code(compilation: Compilation | None) -> None:
    if compilation and compilation.lookup and compilation.lookup.recorder:
        compilation.lookup.recorder.record_only_output()


@step(targets.TRACE)
def make_the_record(compilation: Compilation, tracing: Tracing) -> None:
    if (lookup := compilation.lookup) and lookup.tracing is tracing and tracing.result:
        with lookup.query.entries.may_fail():
            lookup.learn(tracing.result[-1])


@step(targets.COMPILE)
def store_the_record(compilation: Compilation) -> None:
    if compilation.lookup:
        compilation.lookup.finish(compilation.result)


@step(targets.COMPILE_MODULE)
def store_the_record_of_a_call(compilation: Compilation, stage: ModuleCompile) -> Iterator[None]:
    lookup = compilation.lookup
    # The DSL's files would serve in place of our entry, or be written from a module that is not parsed yet.
    if skips_the_dsls_files := bool(lookup and lookup.record and not stage.no_cache):
        stage.no_cache = True
    yield
    if skips_the_dsls_files:
        stage.dsl.jit_cache.set(stage.dsl_key, stage.compiled, funcBody=stage.options.get("funcBody"))
    if lookup and compilation.compiler is None:
        lookup.finish(stage.compiled)
