"""Calls of a `@cute.jit` function that this process has made before: each checks its inputs and launches."""

import contextlib
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ... import settings
from ...upstream import ownership, patches
from ...upstream.stages import JitCall
from ..compiled.query import key_of
from ..jit_functions import ALWAYS_TRACED, KNOWN_CALLS
from . import trace_output, values, verifying
from .call_inputs import adapter_tables, describe_the_function_and_its_arguments, is_within_a_trace, passing_obstacle
from .fingerprint import Fingerprint
from .lookup import Lookup
from .watchlist import Watchlist

_MOST_CALLS = 64  # Of one function.
_RUN_TIME, _SHAPE, _CONSTANT = range(3)  # How a parameter takes its argument.
_RUNTIME = "cutlass.cute.runtime"


class _NoQuickKey(Exception):
    pass


class _KnownCall(NamedTuple):
    watchlist: Watchlist
    dsl_key: str  # Of the compiled function in the DSL's own table, which keeps it for as long as stock would.
    is_for_tvm_ffi: bool
    events: list[trace_output.Event]
    returned: Any
    arguments: Any  # Kept alive, since the key holds their ids.
    program_to_verify: str | None  # Under `verify`, the key of what it would launch. It is then traced all the same.


class _KnownCalls(dict[Any, _KnownCall]):
    def __init__(self, function: Any, signature: inspect.Signature) -> None:
        from cutlass.base_dsl.runtime.jit_arg_adapters import is_arg_annotation_constexpr
        from cutlass.cutlass_dsl.cutlass import is_cute_algebra_type

        self.function, self.signature, self.modes = function, signature, []
        for index, each in enumerate(signature.parameters.values()):
            is_constant = is_arg_annotation_constexpr(each.annotation, each.name, index, function)
            self.modes.append(
                _CONSTANT if is_constant else _SHAPE if is_cute_algebra_type(each.annotation) else _RUN_TIME
            )
        self.count = sum(each.kind is not each.KEYWORD_ONLY for each in signature.parameters.values())

    def __reduce__(self) -> Any:
        """A function that is pickled by value takes its attributes along."""
        return dict, ()

    def find(self, call: JitCall) -> tuple[_KnownCall | None, list[Any]]:
        """The same call, if its inputs are unchanged, and the arguments for the compiled function."""
        if call.function is not self.function or is_within_a_trace() or passing_obstacle(call.dsl):
            return None, []
        key, passed, _ = self.take_apart(call.args, call.kwargs)
        known = self.get(key)
        return known if known and known.watchlist.is_unchanged() else None, passed

    def repeat(self, call: JitCall) -> None:
        """Launches, if the call is known."""
        try:
            known, passed = self.find(call)
            if not known or known.program_to_verify or (known.events and trace_output.would_raise(known.events)):
                return
            if (compiled := call.dsl.jit_cache.get(known.dsl_key)) is None:  # The DSL has dropped it.
                return
            if not known.is_for_tvm_ffi:
                passed, _kept = compiled.generate_execution_args(*passed)
        except Exception:  # The usual way explains what is wrong with an argument.
            return
        if known.events:
            trace_output.repeat(known.events)
        if known.is_for_tvm_ffi:
            try:
                compiled.run_compiled_program(passed)
            except (TypeError, ValueError):  # TVM-FFI has refused an argument, which the usual way may convert.
                return
        else:
            (compiled._default_executor or compiled).run_compiled_program(passed)
        call.is_done, call.result = True, known.returned

    def take_apart(self, args: Any, kwargs: dict[str, Any]) -> tuple[Any, list[Any], list[Any]]:
        """The key, the arguments for the compiled function, and those whose ids are in the key."""
        if kwargs or not len(args) == self.count == len(self.modes):
            bound = self.signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.arguments.values()
        key, passed = [], []
        held: list[Any] = []
        for mode, value in zip(self.modes, args, strict=True):
            if mode == _RUN_TIME and (quick := _QUICK_KEYS.get(type(value))):
                key.append(quick(value))
            else:
                key.append(_key_of(value, mode, held))
            if mode != _CONSTANT:
                passed.append(value)
        return tuple(key), passed, held


def _key_of_an_integer(number: int) -> Any:
    """The DSL may choose a wider type for a large one."""
    return int if number.bit_length() < 32 else (int, number.bit_length(), number < 0)


# By type, what the trace can see of a run-time argument. It grows as types are met.
_QUICK_KEYS: dict[type, Callable[[Any], Any]] = {bool: type, float: type, int: _key_of_an_integer}


def _key_of(value: Any, mode: int, held: list[Any]) -> Any:
    kind = type(value)
    if kind is tuple or kind is list:
        return kind, *[_key_of(each, mode, held) for each in value]
    if mode == _RUN_TIME and (quick := _QUICK_KEYS.get(kind) or _learn_the_quick_key(kind)):
        return quick(value)
    if kind in values.PLAIN or kind is float:
        return kind, repr(value)
    if mode != _CONSTANT and not isinstance(value, type):
        raise _NoQuickKey
    held.append(value)  # The watchlist has what it holds.
    return id(value)


def _learn_the_quick_key(kind: type) -> Callable[[Any], Any] | None:
    from cutlass.base_dsl.typing import Numeric

    package = kind.__module__.partition(".")[0]
    if (kind.__module__, kind.__name__) in values.EXAMPLE_CLASSES:
        _QUICK_KEYS[kind] = values.type_of_an_example
    elif (package == "cuda" and hasattr(kind, "getPtr")) or (
        issubclass(kind, Numeric) and ownership.is_the_dsls_class(kind)
    ):
        _QUICK_KEYS[kind] = type
    elif (package, kind.__name__) in (("numpy", "ndarray"), ("torch", "Tensor")):
        _QUICK_KEYS[kind] = _key_of_an_array
    return _QUICK_KEYS.get(kind)


def _key_of_an_array(array: Any) -> Any:
    return type(array), values.type_of_an_example(sys.modules[_RUNTIME].TensorAdapter(array)._arg)


def _fixed_point(lookup: Lookup) -> Fingerprint | None:
    """The arguments' fingerprint as the trace left them, if the attributes that it set had equal values before."""
    if not (lookup.call and lookup.record):
        return None
    if not lookup.record.attributes:
        return lookup.call.fingerprint
    if any(number >= len(lookup.call.fingerprint.objects) for number, _, _ in lookup.record.attributes):
        return None
    after = Fingerprint()
    with sys.modules["cutlass._mlir.ir"].Context():
        describe_the_function_and_its_arguments(lookup.tracing, after)
    return after if after.parts().items() <= lookup.call.parts.items() else None


def to_verify(call: JitCall) -> _KnownCall | None:
    """Before the trace: the call that `direct` would have repeated in its place."""
    if settings.CACHE.text().lower() == settings.VERIFY and (calls := vars(call.function).get(KNOWN_CALLS)):
        with contextlib.suppress(Exception):  # As in `repeat`.
            known: _KnownCall | None = calls.find(call)[0]
            return known if known and known.program_to_verify else None
    return None


def after_the_launch(lookup: Lookup, call: JitCall, expected: _KnownCall | None) -> None:
    """expected: what `to_verify` gave."""
    query, dsl_key = lookup.query, lookup.tracing.result[1] if lookup.tracing.result else None
    if dsl_key and not lookup.is_finished:  # The DSL had the function in memory, so nothing was compiled.
        compiled = call.dsl.jit_cache.get(dsl_key)
        query.key = query.key or key_of(compiled)
        with query.closing():
            lookup.finish(compiled)
    is_remembered = False
    if dsl_key and not lookup.is_refused:
        with query.entries.may_fail():
            is_remembered = _remember(lookup, dsl_key, call.args, call.kwargs)
    # To record each of its calls in vain would make them slower than stock's.
    if lookup.is_refused or (lookup.recorder and lookup.recorder.ordered_set and not is_remembered):
        vars(call.function)[ALWAYS_TRACED] = True
    if expected and query.key and query.key.digest != expected.program_to_verify:
        raise verifying.error_for(query.function_name, ["the program of a repeated call"])


def _remember(lookup: Lookup, dsl_key: str, args: Any, kwargs: dict[str, Any]) -> bool:
    dsl, function, signature = lookup.tracing.dsl, lookup.tracing.function, lookup.tracing.signature
    fingerprint, compiled = lookup.fingerprint, dsl.jit_cache.get(dsl_key)
    if not (fingerprint and lookup.record and lookup.call and compiled and fingerprint.can_be_guarded):
        return False
    program = lookup.query.key.digest if lookup.query.key and lookup.query.level == settings.VERIFY else None
    # With line information, the same call from another line is another program.
    if lookup.query.level == settings.VERIFY and (program is None or lookup.call.with_places):
        return False
    # An example tensor would be kept alive, and the caller could change a result for the next.
    if fingerprint.examples or not _is_constant(lookup.returned) or _has_varargs(function):
        return False
    is_for_tvm_ffi = hasattr(compiled, "_create_tvm_ffi_function")
    if compiled.execution_args.original_signature != signature or (is_for_tvm_ffi and lookup.events):
        return False
    known = vars(function).get(KNOWN_CALLS)
    if not known or known.function is not function or known.signature != signature:
        known = vars(function)[KNOWN_CALLS] = _KnownCalls(function, signature)
    try:
        key, _, held = known.take_apart(args, kwargs)
    except (_NoQuickKey, TypeError):  # The second for one of the DSL's own keywords.
        return False
    if _has_others_adapter(lookup) or (call := _fixed_point(lookup)) is None:
        return False
    watchlist = _watchlist_of_the_dsl(dsl, lookup.record.used_of_the_dsl)
    for each in fingerprint.objects:
        if values.outline_of(each):
            watchlist.watch_reading(values.outline_of, each)
    for read, source, _, _ in fingerprint.readings + (call.readings if lookup.record.attributes else []):
        watchlist.watch_reading(read, source)
    known.pop(key, None)
    if len(known) >= _MOST_CALLS:
        del known[next(iter(known))]
    known[key] = _KnownCall(watchlist, dsl_key, is_for_tvm_ffi, lookup.events, lookup.returned, held, program)
    return True


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if type(value) is tuple else type(value) in (*values.PLAIN, float)


def _has_varargs(function: Any) -> bool:
    return bool(function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS))


def _has_others_adapter(lookup: Lookup) -> bool:
    """For a type that has a quick key. It may make a constant of anything in the argument."""
    names = {f"the adapter for {base.__module__}.{base.__qualname__}" for kind in _QUICK_KEYS for base in kind.__mro__}
    return bool(lookup.call and names & lookup.call.parts.keys())


def _watchlist_of_the_dsl(dsl: Any, used: dict[str, list[str]]) -> Watchlist:
    watchlist = Watchlist()
    watchlist.watch_table(os.environ._data)  # type: ignore[attr-defined]
    watchlist.watch_table(vars(dsl.envar))
    for table in adapter_tables():
        watchlist.watch_table(table)
    for namespace in patches.namespaces():
        if (names := used.get(namespace.place)) is not None:
            watchlist.watch_members_of_the_dsl(namespace.live, names)
            watchlist.watch_size(namespace.live)
            for name in namespace.tables.keys() & names:
                watchlist.watch_table(namespace.live.get(name))
    return watchlist
