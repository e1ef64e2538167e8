"""Getting the cache into the DSL's run of the passes.

Upstream makes and runs its pass manager within one function, between steps that a hit needs too. So that function gets
a view of its compiler object, in which only the pass manager and the step after it differ.
"""

from collections.abc import Callable
from typing import Any

from ... import settings
from ...upstream.stages import PassRun
from ...util.overrides import AttributeOverride
from ..outcomes import Outcome
from . import lazy_module, on_miss
from .finished_module import FinishedModule
from .kept_files import KeptFiles
from .modules import fill, is_tvm_ffi_hook, restore
from .pass_results import load_or_compile
from .query import Query, StoredModule


def bring_in_the_cache(query: Query, passes: PassRun) -> None:
    stored, query.stored, query.finished, query.is_finished = query.stored, None, None, False
    if not (stored or query.arguments):  # Passes within the trace only tidy a copy of it for the user to read.
        return
    query.counts, hook = True, passes.compiler._post_compile_hook
    # With no entry point, to keep the finished module pays only where a later hit need not parse it.
    if query.entries.folders and (is_tvm_ffi_hook(hook) or (hook is None and query.level != settings.TRACED)):
        with query.entries.may_fail():
            query.finished = FinishedModule(query.entries, hook, is_verified=query.level == settings.VERIFY)
            query.note(query.finished.why_not_stored)
    if stored:
        _go_on_from(stored, query, passes)
    elif _wants_reports(passes.options):
        query.note("the compiler is asked for reports")
        on_miss.object_to(query)
    elif query.entries.folders:
        passes.compiler = _with_cached_passes(query, passes.compiler, passes.module)
    else:
        on_miss.object_to(query)


def _go_on_from(stored: StoredModule, query: Query, passes: PassRun) -> None:
    module = passes.module
    with query.entries.may_fail():
        finished = query.finished.stored(stored.digest) if query.finished else None
        if finished and module is stored.stand_in and not stored.is_watched and lazy_module.can_wait(finished):
            query.host_code.lazy = lazy_module.LazyModule(finished, module)
        passes.is_needed = not (query.host_code.lazy or restore(module, finished))
    if passes.is_needed:  # To parse the pipeline would only take time.
        no_passes = AttributeOverride(
            None, enable_verifier=bool, run=lambda _: fill(module, type(module).parse(stored.bytecode))
        )
        passes.compiler = _with_parser(passes.compiler, lambda _: no_passes)


def _with_cached_passes(query: Query, compiler: Any, module: Any) -> Any:
    def parse(pipeline: str) -> AttributeOverride:
        kept = query.kept_files = KeptFiles(pipeline)
        real = compiler.passmanager.PassManager.parse(kept.pipeline_to_run)

        def run(top: Any) -> None:
            load_or_compile(query, module, kept.pipeline_for_the_key, lambda: kept.collect(lambda: real.run(top)))

        return AttributeOverride(real, run=run)

    def add_the_entry_point(module: Any) -> None:
        if query.finished and query.key and query.outcome is Outcome.HIT and not query.finished.is_verified:
            with query.entries.may_fail():
                if restore(module, query.finished.stored(query.key.digest)):
                    query.finished, query.is_finished = None, True
                    return
        compiler._post_compile_hook(module)

    view = _with_parser(compiler, parse)
    has_an_entry_point = is_tvm_ffi_hook(compiler._post_compile_hook)
    return AttributeOverride(view, _post_compile_hook=add_the_entry_point) if has_an_entry_point else view


def _with_parser(compiler: Any, parse: Callable[[str], Any]) -> Any:
    real = compiler.passmanager
    manager = AttributeOverride(real, PassManager=AttributeOverride(real.PassManager, parse=parse))
    return AttributeOverride(compiler, passmanager=manager)


def _wants_reports(options: dict[str, Any]) -> bool:
    from cutlass._mlir import ir

    return bool(options.get("remark_output") or options.get("collect_compiler_diagnostics") or ir._GlobalDebug.flag)
