"""A stored module in place of a run of the compiler's passes."""

from collections.abc import Callable
from typing import Any

from .._fixes.support import host_ir
from .._fixes.support.rebind import Amended
from .attempt import Attempt
from .key import NoKeyError, traced_key
from .modules import fill, is_tvm_ffi_hook, restore


def compiled(compile_with: Callable[[Any], Any], compiler: Any, module: Any, attempt: Attempt) -> Any:
    known, attempt.known = attempt.known, None
    if not (attempt.tries_direct and is_tvm_ffi_hook(compiler._post_compile_hook)):
        return compile_with(_with_the_cache(compiler, module, known, attempt))
    entry_point = stored = None
    with attempt.may_fail():
        from .direct.entry_point import EntryPoint

        entry_point = EntryPoint(attempt, compiler._post_compile_hook)
        stored = entry_point.stored() if known else None
    if restore(module, stored):
        return module
    result = compile_with(_with_the_cache(compiler, module, known, attempt))
    if entry_point:
        with attempt.may_fail():
            entry_point.keep(module)
    return result


def _with_the_cache(compiler: Any, module: Any, known: Any, attempt: Attempt) -> Any:
    """A view of the DSL's compiler whose passes ask the cache first."""
    real = compiler.passmanager

    def parse(pipeline: str) -> Amended:
        if known:
            return Amended(None, enable_verifier=bool, run=lambda _: fill(module, known))
        passes = real.PassManager.parse(pipeline)
        return Amended(passes, run=lambda _: _run(passes, pipeline, module, attempt))

    manager = Amended(real, PassManager=Amended(real.PassManager, parse=parse))
    return Amended(compiler, passmanager=manager)


def _run(passes: Any, pipeline: str, module: Any, attempt: Attempt) -> None:
    key = None
    with attempt.may_fail():
        try:
            key = traced_key(module, pipeline, checks_launches=attempt.checks_launches)
        except NoKeyError as error:
            attempt.reasons.append(str(error))
    if key is None:
        passes.run(module.operation)
        return
    if attempt.other is not None and restore(module, attempt.other.get(key.digits)):
        attempt.word = "hit"
        return
    result = attempt.get(key.digits)
    if result and restore(module, result):
        attempt.word, attempt.key = "hit", key
    else:
        attempt.word = "miss" if attempt.folders else "bypass"
        has_warned = _run_and_listen(passes, module)
        result = None
        with attempt.may_fail():
            result = host_ir.bytecode(module)
        if result is None:
            return
        if has_warned:
            attempt.reasons.append("the compiler warned, which a hit could not repeat")
        elif attempt.folders:
            attempt.reasons.append("no entry for the traced program")
            attempt.put(key.digits, result)
            attempt.key = key
    if attempt.other is not None:
        attempt.other.put(key.digits, result)


def _run_and_listen(passes: Any, module: Any) -> bool:
    said = []

    def listen(diagnostic: Any) -> bool:
        said.append(diagnostic.severity)
        return False  # Not handled, so it goes on to the DSL's own handlers.

    with module.context.attach_diagnostic_handler(listen):
        passes.run(module.operation)
    return bool(said)
