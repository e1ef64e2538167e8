"""The traced level: a stored module in place of a run of the compiler's passes.

Upstream makes and runs its pass manager within one function, between steps that a hit needs too. So that function gets
a view of its compiler object, in which only the pass manager differs.
"""

from collections.abc import Callable
from typing import Any

from ..dsl import host_ir
from ..util.overrides import AttributeOverride
from .entries import Entries
from .key import NoKeyError, checks_launches, traced_key
from .modules import restore
from .outcomes import LookupResult, Outcome
from .passes import Results


def load_or_run(passes: Any, pipeline: str, module: Any, entries: Entries, shard_store: Results | None) -> LookupResult:
    """Leaves the result of the passes in `module`, and in each store that lacked it."""
    key = reason = None
    with entries.may_fail():
        try:
            key = traced_key(module, pipeline, checks_launches=checks_launches())
        except NoKeyError as error:
            reason = str(error)
    if key is None:
        passes.run(module.operation)
        return LookupResult(Outcome.BYPASS, reason)
    if shard_store is not None and restore(module, shard_store.get(key.digest)):
        return LookupResult(Outcome.HIT)
    bytecode = entries.get(key.digest)
    if bytecode and restore(module, bytecode):
        result = LookupResult(Outcome.HIT, key=key)
    else:
        has_warned = _run_and_listen(passes, module)
        result, bytecode = LookupResult(Outcome.MISS if entries.folders else Outcome.BYPASS), None
        with entries.may_fail():
            bytecode = host_ir.bytecode(module)
        if has_warned:
            result = result._replace(reason="the compiler warned, which a hit could not repeat")
        elif bytecode and entries.folders:
            entries.put(key.digest, bytecode)
            result = LookupResult(Outcome.MISS, "no entry for the traced program", key)
    if bytecode and shard_store is not None:
        shard_store.put(key.digest, bytecode)
    return result


def _run_and_listen(passes: Any, module: Any) -> bool:
    """Returns whether the compiler gave a warning or a remark."""
    severities = []

    def listen(diagnostic: Any) -> bool:
        severities.append(diagnostic.severity)
        return False  # Not handled, so it goes on to the DSL's own handlers.

    with module.context.attach_diagnostic_handler(listen):
        passes.run(module.operation)
    return bool(severities)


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
