"""The cache's part of one compile, with its steps in the order in which they run.

Only this file changes that object. The look-ups that it calls return what they found.
"""

import contextlib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .. import settings
from ..upstream.compilation import Compilation
from ..util.overrides import AttributeOverride
from . import CacheVerifyError, descriptions, log, on_miss, pass_results, sources, totals
from .entries import Entries
from .failures import report, warn_if_asked_for
from .finished_module import FinishedModule
from .folders import Folders
from .host_code import HostCode, Make, StoredEngine
from .key import TracedKey, digest_of, dsl_objects
from .modules import fill, is_tvm_ffi_hook, restore
from .outcomes import LookupResult, Outcome, Request
from .passes import also_in
from .store import Description

if TYPE_CHECKING:
    from .direct.lookup import Lookup

# What `generate_original_ir` returns: the module, its key in the DSL's own table, and the function's result.
Traced = tuple[Any, str | None, Any]
# On a function that the DSL keeps for calls. Another trace may lead to it, and that one's record needs the key.
_TRACED_KEY = "_traced_key"


class CachedCompile:
    def __init__(self, function: Any, keywords: dict[str, Any], started: float) -> None:
        """started: by `time.perf_counter`."""
        named = function if hasattr(function, "__qualname__") else type(function)
        folders, why_not = open_folders(keywords)
        level = settings.CACHE.get() if folders else settings.OFF
        self.request = Request(str(named.__qualname__).replace(" ", "_"), dict(keywords), level)
        self.entries = Entries(folders)
        self.shard_store = also_in.get()
        self.outcome = Outcome.BYPASS
        self.reasons = [why_not] if why_not else []  # Why it was not faster.
        self.key: TracedKey | None = None  # Of the result of the passes, once the cache holds that.
        self.stored_module: bytes | None = None  # That result, from a direct hit until the passes would run.
        self.dsl_key: str | None = None  # Under which the DSL keeps the function that it compiles for a call.
        self.direct: Lookup | None = None
        self._closed_lookup: Lookup | None = None  # A call needs it once more, after its launch.
        self._started = started
        self._module_name = str(getattr(named, "__module__", ""))
        self._arguments: tuple[Any, Any, Any] | None = None  # The signature and its values, once the trace is over.
        self._has_compiled = False  # Or would have, but for an entry.
        self._claim = contextlib.ExitStack()
        self._has_reached_the_trace = False
        self._dsl_that_waits_to_preprocess: Any = None
        self._finished: FinishedModule | None = None
        self._empty_module: Any = None  # What a direct hit gives the DSL, until something is parsed in its context.
        self._host_code = HostCode(self.entries)
        self._differences: list[str] | None = None  # That `verify` found, if it had something to check.

    def defer_the_preprocessor(self, dsl: Any) -> bool:
        """Whether it can wait for the direct look-up. Only if the trace will then come through our wrapper."""
        if self.request.level not in (settings.DIRECT, settings.VERIFY) or self._has_reached_the_trace:
            return False
        from .direct.trace import is_within_a_trace, obstacle

        tracer = getattr(dsl.generate_original_ir, "__globals__", {}).get("__name__", "")
        if not tracer.startswith("cutlass._fixes.") or is_within_a_trace() or obstacle(dsl, self.request.keywords):
            return False
        self._dsl_that_waits_to_preprocess = dsl
        return True

    def skip_the_trace(self, compilation: Compilation, body: Any, arguments: Any, options: Any) -> Traced | None:
        """arguments, options: the rest of those of `generate_original_ir`. Gives what that would, on a direct hit."""
        if self._has_reached_the_trace or not self.entries.folders:
            return None
        self._has_reached_the_trace = True
        if self.request.level not in (settings.DIRECT, settings.VERIFY):
            self._note(f"traced, as {settings.CACHE} is not {settings.DIRECT}")
            return None
        if compilation.dsl is None:
            self._note("traced, as another library has replaced generate_mlir")
            return None
        with self.entries.may_fail():
            from .direct.lookup import Lookup
            from .direct.trace import Trace

            lookup = Lookup(self.request, self.entries, compilation, Trace(compilation.dsl, body, *arguments[:6]))
            self._take(lookup.find())
            self.direct = lookup
        if not (self.direct and self.key):
            return None
        from cutlass._mlir import ir

        self.direct.repeat_the_output()
        if compilation.compiler is None:
            parts = self.direct.digest, self.key.digest, repr(options.get("extra_link_libs"))
            self.dsl_key = digest_of(each.encode(errors="backslashreplace") for each in parts)
        self._empty_module = ir.Module.create(loc=compilation.dsl.get_ir_location(options.get("location")))
        return self._empty_module, self.dsl_key, self.direct.returned

    @contextlib.contextmanager
    def around_the_trace(self, body: Any) -> Iterator[None]:
        with contextlib.ExitStack() as recording:
            if self.direct:
                with self.entries.may_fail():
                    recording.enter_context(self.direct.recording())
            if dsl := self._dsl_that_waits_to_preprocess:
                self._dsl_that_waits_to_preprocess, location = None, dsl.decorator_location
                dsl._preprocess_and_replace_code(body)
                dsl.decorator_location = location
            yield

    def learn_from_the_trace(self, traced: Traced) -> None:
        _, self.dsl_key, returned = traced
        if self.direct:
            with self.entries.may_fail():
                if reason := self.direct.learn(returned):  # It is why no record was found, too.
                    self.reasons = [reason]

    def has_a_record(self) -> bool:
        """One that was found or is to be stored. Either needs the result of the passes from this cache."""
        return bool(self.direct and self.direct.record)

    def begin_to_compile(self, dsl: Any, signature: Any, args: Any, keywords: Any) -> None:
        """After the trace, where the DSL has no compiled function in memory."""
        self._arguments = signature, args, keywords
        if self.outcome is Outcome.DIRECT and self.key:
            self._has_compiled = True
        elif (backend := getattr(dsl.envar, "compiler_backend", "legacy")) != "legacy":
            self._note(f"the compiler's backend {backend} is not cached")
            self._before_the_compiler_runs()

    def load_the_finished_module(self, compiler: Any, module: Any) -> bool:
        """After a direct hit, the module as it is once the DSL has added its TVM-FFI entry point, and we our part."""
        self._finished = stored = None
        hook = compiler._post_compile_hook
        if self.entries.folders and (is_tvm_ffi_hook(hook) or (hook is None and self.direct)):
            with self.entries.may_fail():
                self._finished = FinishedModule(self.request, self.entries, hook)
                self._note(self._finished.why_not_stored)
                stored = self._finished.stored(self.key) if self.stored_module and self.key else None
                if stored and module is self._empty_module and self.direct and self.direct.fingerprint:
                    from .direct import lazy_module

                    if lazy_module.can_wait(stored, self.direct.fingerprint.patches):
                        self._host_code.lazy = lazy_module.LazyModule(stored)
        if not self._host_code.lazy:
            self._empty_module = None
            if not (stored and restore(module, stored)):
                return False
        self.stored_module = None
        return True

    def with_cached_passes(self, compiler: Any, module: Any, options: dict[str, Any]) -> Any:
        """The DSL's compiler, or a view of it whose passes ask the cache first."""
        if stored := self.stored_module:
            self.stored_module = None
            return pass_results.in_place_of_the_passes(compiler, lambda: fill(module, type(module).parse(stored)))
        if self._arguments is None:  # Passes within the trace only tidy a copy of it for the user to read.
            return compiler
        self._has_compiled = True
        if wants_reports := pass_results.wants_reports(options):
            self._note("the compiler is asked for reports")
        if wants_reports or (not self.entries.folders and self.shard_store is None):
            self._before_the_compiler_runs()
            return compiler

        def run(passes: Any, pipeline: str) -> None:
            cached = pass_results.CachedPasses(module, self.entries, self.shard_store, self._claim)
            self._take(found := cached.find(pipeline, self._describe))
            if found.outcome is not Outcome.HIT:
                self._before_the_compiler_runs(found.reason)
                self._take(cached.run(passes, found))

        def finish(module: Any) -> None:
            if not self._load_the_entry_point(module):
                compiler._post_compile_hook(module)

        view = pass_results.around_the_passes(compiler, run)
        return (
            AttributeOverride(view, _post_compile_hook=finish) if is_tvm_ffi_hook(compiler._post_compile_hook) else view
        )

    def _load_the_entry_point(self, module: Any) -> bool:
        """After a traced hit. `verify` makes it anew, to compare."""
        if self._finished and self.key and self.outcome is Outcome.HIT and self.request.level != settings.VERIFY:
            with self.entries.may_fail():
                if restore(module, self._finished.stored(self.key)):
                    self._finished = None
                    return True
        return False

    def _describe(self) -> Description:
        try:
            arguments = descriptions.of_the_arguments(*self._arguments or ())
        except Exception as error:  # It meets any object at all, and serves only people.
            report(error)
            arguments = "..."
        return {"function": self.request.function_name, "arguments": arguments}

    def _before_the_compiler_runs(self, reason: str | None = None) -> None:
        self._has_compiled = True
        if on_miss.is_asked_for(self._module_name):
            call = "{function}({arguments})".format_map(self._describe())
            on_miss.object_to(call, reason or "; ".join([*self.entries.failures, *self.reasons]))

    def store_the_finished_module(self, module: Any) -> None:
        if self._finished and self.key:
            with self.entries.may_fail():
                if self._finished.keep(self.key, module):
                    self._differences = ["the TVM-FFI entry point"]

    def engine(self, compiler: Any, module: Any, opt_level: int, libraries: Any, build: Make) -> Any:
        """In place of the JIT engine that `build` would make."""
        if not self.key or getattr(compiler, "_jit_engine_factory", None):  # A factory goes through `host_object`.
            return build(module)
        if not is_tvm_ffi_hook(compiler._post_compile_hook):
            return self._host_code.engine(module, opt_level, libraries, build)
        # The DSL drops this engine for one that goes through `host_object`. It serves only to explain a failure.
        return (
            build(module) if self.outcome is Outcome.MISS else StoredEngine(None, self._host_code.later(build, module))
        )

    def host_object(self, module: Any, options: dict[str, Any], export: Make) -> Any:
        """In place of the object file that `export` would make for TVM-FFI."""
        return self._host_code.object_file(module, options, export) if self.key else export(module)

    def hand_over_the_module(self, compiled: Any) -> None:
        """Once the DSL has made its object, and before anyone else sees that."""
        if (lazy := self._host_code.lazy) and not lazy.take_the_place_of(self._empty_module, compiled):
            module, self._empty_module = self._empty_module, None
            fill(module, type(module).parse(lazy.bytecode))
        if self.dsl_key and self.key and self.key.parts:
            setattr(compiled, _TRACED_KEY, self.key)

    def finish(self, compiled: Any) -> None:
        """Stores what only a compile that succeeded may leave. Under `verify` it raises if `direct` would be wrong."""
        if self.direct and self.key:
            with self.entries.may_fail():
                if (found := self.direct.finish(self.key, compiled)) is not None:
                    self._differences = found + (self._differences or [])
        if self.outcome is Outcome.DIRECT and self.key and self.shard_store is not None:
            with self.entries.may_fail():
                if not self.shard_store.get(self.key.digest) and (result := self.entries.get(self.key.digest)):
                    self.shard_store.put(self.key.digest, result)
        self._host_code.store_the_code_of_new_engines()
        if self._host_code.was_missing and self.outcome is not Outcome.MISS:  # There it goes without saying.
            self._note("no host code for this CPU")
        if self.direct and self._empty_module is not None:
            with self.entries.may_fail():
                from .direct import spare_context

                spare_context.keep(self._empty_module.context, self.direct.trace.types)
        if self._differences:
            raise CacheVerifyError(
                f"{settings.CACHE}=direct would have given a wrong result for {self.request.function_name}: it "
                f"differs in {', '.join(self._differences)}. The function depends on something that `direct` cannot "
                f"see: make that an argument, or use {settings.CACHE}=1."
            )

    def close(self, error: BaseException | None, *, is_a_call: bool) -> None:
        """Counts and logs the compile, and lets go of the program's objects."""
        self._claim.close()
        self._closed_lookup = self.direct if is_a_call else None
        self.stored_module = self.direct = self._finished = self._empty_module = self._arguments = None
        self._host_code = HostCode(self.entries)
        if is_a_call and not self._has_compiled and not self._differences:
            return  # The DSL found it in its own cache.
        reasons = [*self.entries.failures, *self.reasons]
        if self._differences is not None:
            reasons.append(f"direct differs in {', '.join(self._differences)}" if self._differences else "verified")
        elif isinstance(error, on_miss.Refusal):
            reasons.append(f"{settings.CACHE_ON_MISS} refused the compile")
        elif error:
            reasons = ["the compile failed"]
        elif not reasons and self.outcome is Outcome.BYPASS:
            reasons = ["it did not run the passes"]
        seconds = time.perf_counter() - self._started
        totals.count(self.outcome, seconds)
        log.append(self.outcome, self.request.function_name, seconds, "; ".join(reasons))

    def finish_a_call(self, args: Any, kwargs: dict[str, Any]) -> None:
        """After its launch. args, kwargs: as the program gave them."""
        lookup = self.direct or self._closed_lookup
        if self.direct and self.dsl_key:  # The DSL had the function in memory, so `finish` has not run.
            compiled = self.direct.trace.dsl.jit_cache.get(self.dsl_key)
            self.key = self.key or getattr(compiled, _TRACED_KEY, None)
            try:
                self.finish(compiled)
            finally:
                with self.entries.may_fail():
                    self.close(None, is_a_call=True)
        self._closed_lookup = None
        if lookup and lookup.is_refused:  # To record each of its calls in vain would make them slower than stock's.
            vars(lookup.trace.function)[sources.ALWAYS_TRACED] = True
        elif lookup and self.dsl_key and self.request.level == settings.DIRECT:
            with self.entries.may_fail():
                from .direct import repeated_calls

                repeated_calls.remember(lookup, self.dsl_key, args, kwargs)

    def _take(self, result: LookupResult) -> None:
        self.outcome, self.key, self.stored_module = result.outcome, result.key, result.stored_module
        self._note(result.reason)

    def _note(self, reason: str | None) -> None:
        if reason and reason not in self.reasons:
            self.reasons.append(reason)


def open_folders(keywords: dict[str, Any]) -> tuple[Folders | None, str | None]:
    """The folders to search, or why there are none."""
    try:
        if settings.CACHE.get() == settings.OFF:
            return None, "the cache is off"
        variables = [dsl.envar for dsl in dsl_objects()]
        if keywords.get("no_cache") or any(each.no_cache or each.disable_file_caching for each in variables):
            return None, "one of NVIDIA's switches turns caching off"
        folders = Folders()
    except settings.SettingError as error:
        warn_if_asked_for(f"the compile cache is off: {error}")
        return None, str(error)
    for problem in folders.problems:
        warn_if_asked_for(problem)
    return (folders, None) if folders.readable else (None, folders.problems[0])
