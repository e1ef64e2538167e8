"""The traced level: a stored module in place of a run of the compiler's passes.

Upstream makes and runs its pass manager within one function, between steps that a hit needs too. So that function gets
a view of its compiler object, in which only the pass manager differs.
"""

import contextlib
from collections.abc import Callable
from typing import Any

from ..ir import host_ir
from ..util.overrides import AttributeOverride
from . import descriptions
from .claims import claimed
from .entries import Entries
from .key import NoKeyError, TracedKey, checks_launches, traced_key
from .modules import fill, parsed, restore
from .outcomes import LookupResult, Outcome
from .passes import Results
from .store import Description


class CachedPasses:
    """One run of the passes. `find` comes first, and `run` follows unless that hit."""

    def __init__(self, module: Any, entries: Entries, shard_store: Results | None, held: contextlib.ExitStack) -> None:
        """held: takes the claim on a missing key, which must last until the host code is stored too."""
        self._module, self._entries, self._shard_store, self._held = module, entries, shard_store, held
        self._key: TracedKey | None = None
        self._description: Description = {}

    def find(self, pipeline: str, describe: Callable[[], Description]) -> LookupResult:
        """A hit leaves the result of the passes in the module."""
        with self._entries.may_fail():
            try:
                self._key = traced_key(self._module, pipeline, checks_launches=checks_launches())
            except NoKeyError as error:
                return LookupResult(Outcome.BYPASS, str(error))
        if (key := self._key) is None:
            return LookupResult(Outcome.BYPASS)
        if self._shard_store is not None and restore(self._module, self._shard_store.get(key.digest)):
            return LookupResult(Outcome.HIT)
        if not self._entries.folders:
            return LookupResult(Outcome.BYPASS)
        if self._load(key):
            return LookupResult(Outcome.HIT, key=key)
        with contextlib.ExitStack() as claim:
            claim.enter_context(claimed(self._entries.folders.own, key.digest))
            if self._load(key):
                return LookupResult(Outcome.HIT, key=key)
            self._held.push(claim.pop_all())
        reason = None
        with self._entries.may_fail():
            self._description = {**describe(), "parts": key.parts}
            reason = descriptions.why_it_missed(self._entries, self._description)
        return LookupResult(Outcome.MISS, reason)

    def _load(self, key: TracedKey) -> bool:
        bytecode = self._entries.get(key.digest)
        with self._module.context:
            compiled = parsed(bytecode)
        if not bytecode or compiled is None:
            return False
        if key.has_signed_remainders:
            with self._entries.may_fail():
                _warn_of_signed_remainders(self._module)
        fill(self._module, compiled)
        if self._shard_store is not None:
            self._shard_store.put(key.digest, bytecode)
        return True

    def run(self, passes: Any, found: LookupResult) -> LookupResult:
        """Leaves the result of the passes in the module, and in each store that can take it."""
        if (key := self._key) is None:
            passes.run(self._module.operation)
            return found
        can_store = bool(self._entries.folders and self._entries.folders.own)
        diagnostics: list[Any] = []
        # The handler returns None, so each diagnostic goes on to the DSL's own.
        with self._module.context.attach_diagnostic_handler(lambda each: diagnostics.append(each.severity)):
            passes.run(self._module.operation)
        bytecode = None
        with self._entries.may_fail():
            bytecode = host_ir.bytecode(self._module)
        if bytecode and self._shard_store is not None:
            self._shard_store.put(key.digest, bytecode)
        if diagnostics:
            return found._replace(reason="the compiler gave a message that a hit could not repeat")
        if not (bytecode and can_store):
            return found
        self._entries.put(key.digest, bytecode, description=self._description)
        if self._description:
            with self._entries.may_fail():
                descriptions.remember(self._entries, self._description)
        return found._replace(key=key)


def _warn_of_signed_remainders(traced: Any) -> None:
    """From 4.9 on, this pass warns that `%` will change. It writes straight to stderr, so a hit has to run it."""
    from cutlass._mlir.passmanager import PassManager

    try:
        passes = PassManager.parse("builtin.module(cute-divmod-migration)", traced.context)
    except ValueError:  # This release has no such pass.
        return
    passes.enable_verifier(False)
    passes.run(traced.operation)


def wants_reports(options: dict[str, Any]) -> bool:
    """options: the keywords of `Compiler.compile`."""
    from cutlass._mlir import ir

    return bool(options.get("remark_output") or options.get("collect_compiler_diagnostics") or ir._GlobalDebug.flag)


def around_the_passes(compiler: Any, run: Callable[[Any, str], None]) -> Any:
    """A view that calls `run` with the real passes and their pipeline."""

    def parse(pipeline: str) -> AttributeOverride:
        passes = compiler.passmanager.PassManager.parse(pipeline)
        return AttributeOverride(passes, run=lambda _: run(passes, pipeline))

    return _with_parser(compiler, parse)


def in_place_of_the_passes(compiler: Any, run: Callable[[], None]) -> Any:
    """A view that calls `run`, and spends no time on parsing the pipeline."""
    return _with_parser(compiler, lambda _: AttributeOverride(None, enable_verifier=bool, run=lambda _: run()))


def _with_parser(compiler: Any, parse: Callable[[str], Any]) -> Any:
    real = compiler.passmanager
    manager = AttributeOverride(real, PassManager=AttributeOverride(real.PassManager, parse=parse))
    return AttributeOverride(compiler, passmanager=manager)
