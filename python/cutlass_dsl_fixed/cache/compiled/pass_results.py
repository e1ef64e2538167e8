"""A stored module in place of a run of the compiler's passes."""

import time
from collections.abc import Callable
from typing import Any

from ...ir import host_ir
from ..outcomes import Outcome
from ..store.claims import claimed
from ..store.directory import MODULE, Description
from . import descriptions, on_miss
from .key import NoKeyError, TracedKey, checks_launches, traced_key
from .modules import fill, parsed
from .query import Query


def load_or_compile(query: Query, module: Any, pipeline: str, run_the_passes: Callable[[], None]) -> None:
    """Leaves the result of the passes in `module`."""
    key = _key_for(query, module, pipeline)
    if key is None:
        on_miss.object_to(query)
        run_the_passes()
    elif _load_from_this_machine(query, key, module) or _load_after_other_ranks(query, key, module):
        query.outcome, query.key = Outcome.HIT, key
    else:
        query.outcome = Outcome.MISS
        description, reason = _explain_the_miss(query, key)
        on_miss.object_to(query, reason)
        messages: list[Any] = []
        trace_seconds, started = time.thread_time() - query.started_on_the_cpu, time.perf_counter()
        # The handler returns None, so each message goes on to the DSL's own.
        with module.context.attach_diagnostic_handler(lambda each: messages.append(each.severity)):
            run_the_passes()
        if description:
            description["seconds"] = {"trace": trace_seconds, "passes": time.perf_counter() - started}
        _store(query, key, module, description, has_warned=bool(messages))


def _key_for(query: Query, module: Any, pipeline: str) -> TracedKey | None:
    with query.entries.may_fail():
        try:
            return traced_key(module, pipeline, checks_launches=checks_launches())
        except NoKeyError as error:
            query.note(str(error))
    return None


def _load(query: Query, key: TracedKey, module: Any) -> bool:
    if (compiled := parsed(query.entries.get(key.digest), module.context)) is None:
        return False
    if not query.kept_files.restore(query.entries, key, compiled):
        return False
    if key.has_signed_remainders:
        with query.entries.may_fail():
            _warn_of_signed_remainders(module)
    fill(module, compiled)
    return True


def _load_from_this_machine(query: Query, key: TracedKey, module: Any) -> bool:
    """The remote is asked under the claim, so that one rank asks for all."""
    return not query.entries.would_fetch(key.digest) and _load(query, key, module)


def _load_after_other_ranks(query: Query, key: TracedKey, module: Any) -> bool:
    folders = query.entries.folders
    query.claim.enter_context(claimed(folders.own if folders else None, key.digest))
    return _load(query, key, module)


def _explain_the_miss(query: Query, key: TracedKey) -> tuple[Description | None, str | None]:
    with query.entries.may_fail():
        description = {**descriptions.of_the_call(query), "parts": key.parts}
        query.note(reason := query.kept_files.why_missing or descriptions.why_it_missed(query.entries, description))
        return description, reason
    return None, None


def _store(query: Query, key: TracedKey, module: Any, description: Description | None, *, has_warned: bool) -> None:
    with query.entries.may_fail():
        bytecode = host_ir.bytecode(module)
        query.kept_files.store(query.entries, key)
        if has_warned and query.entries.folders:
            query.note("the compiler gave a message that a hit could not repeat")
            query.entries.folders.copy_to_the_mirror(key.digest, MODULE, bytecode)
            return
        query.entries.put(key.digest, bytecode, description=description)
        query.key = key
        if description:
            descriptions.remember(query.entries, description)


def _warn_of_signed_remainders(traced: Any) -> None:
    """From 4.9 on, this pass warns that `%` will change. It writes straight to stderr, so a hit has to run it."""
    from cutlass._mlir.passmanager import PassManager

    try:
        passes = PassManager.parse("builtin.module(cute-divmod-migration)", traced.context)
    except ValueError:  # This release has no such pass.
        return
    passes.enable_verifier(False)
    passes.run(traced.operation)
