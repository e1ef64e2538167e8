"""Calls of a `@cute.jit` function that this process has made before: each checks its inputs and launches."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ..sources import KNOWN_CALLS
from . import as_imported, output, values
from .fingerprint import Fingerprint
from .guards import Guards
from .lookup import Lookup
from .trace import adapter_tables, is_within_a_trace, passing_obstacle

_MOST_CALLS = 64  # Of one function.
_RUN_TIME, _SHAPE, _CONSTANT = range(3)  # How a parameter takes its argument.
_RUNTIME = "cutlass.cute.runtime"


class _NoQuickKey(Exception):
    pass


class _Call(NamedTuple):
    guards: Guards
    dsl_key: str  # Of the compiled function in the DSL's own table, which keeps it for as long as stock would.
    is_for_tvm_ffi: bool
    events: list[output.Event]
    returned: Any
    arguments: Any  # Kept alive, since the key holds their ids.


class _KnownCalls(dict[Any, _Call]):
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

    def repeat(self, dsl: Any, function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any] | None:
        """Launches and gives the function's result in a tuple, or gives None if the call is not known."""
        if function is not self.function or is_within_a_trace() or passing_obstacle(dsl):
            return None
        try:
            key, passed, _ = self.take_apart(args, kwargs)
            call = self.get(key)
            if call is None or not call.guards.hold() or (call.events and output.would_raise(call.events)):
                return None
            compiled = dsl.jit_cache.get(call.dsl_key)
            if not call.is_for_tvm_ffi:
                passed, _kept = compiled.generate_execution_args(*passed)
        except Exception:  # The usual way explains what is wrong with an argument.
            return None
        if call.events:
            output.repeat(call.events)
        if not call.is_for_tvm_ffi:
            (compiled._default_executor or compiled).run_compiled_program(passed)
            return (call.returned,)
        try:
            compiled.run_compiled_program(passed)
        except (TypeError, ValueError):  # TVM-FFI has refused an argument, which the usual way may convert.
            return None
        return (call.returned,)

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
    held.append(value)  # The guards watch what it holds.
    return id(value)


def _learn_the_quick_key(kind: type) -> Callable[[Any], Any] | None:
    from cutlass.base_dsl.typing import Numeric

    package = kind.__module__.partition(".")[0]
    if (kind.__module__, kind.__name__) in values.EXAMPLE_CLASSES:
        _QUICK_KEYS[kind] = values.type_of_an_example
    elif (package == "cuda" and hasattr(kind, "getPtr")) or (package == "cutlass" and issubclass(kind, Numeric)):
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
        lookup.trace.describe_the_function_and_its_arguments(after)
    return after if after.parts().items() <= lookup.call.parts.items() else None


def remember(lookup: Lookup, dsl_key: str, args: Any, kwargs: dict[str, Any]) -> None:
    """After a call that succeeded."""
    dsl, function, signature = lookup.trace.dsl, lookup.trace.function, lookup.trace.signature
    fingerprint, compiled = lookup.fingerprint, dsl.jit_cache.get(dsl_key)
    if not (fingerprint and lookup.record and lookup.call and compiled and fingerprint.can_be_guarded):
        return
    # An example tensor would be kept alive, and the caller could change a result for the next.
    if fingerprint.examples or not _is_constant(lookup.returned) or _has_varargs(function):
        return
    is_for_tvm_ffi = hasattr(compiled, "_create_tvm_ffi_function")
    if compiled.execution_args.original_signature != signature or (is_for_tvm_ffi and lookup.events):
        return
    known = vars(function).get(KNOWN_CALLS)
    if not known or known.function is not function or known.signature != signature:
        known = vars(function)[KNOWN_CALLS] = _KnownCalls(function, signature)
    try:
        key, _, held = known.take_apart(args, kwargs)
    except (_NoQuickKey, TypeError):  # The second for one of the DSL's own keywords.
        return
    if _has_others_adapter(lookup) or (call := _fixed_point(lookup)) is None:
        return
    guards = _guards_of_the_dsl(dsl, lookup.record.used_of_the_dsl)
    for each in fingerprint.objects:
        if values.outline_of(each):
            guards.watch_reading(values.outline_of, each)
    for read, source, _, _ in fingerprint.readings + (call.readings if lookup.record.attributes else []):
        guards.watch_reading(read, source)
    known.pop(key, None)
    if len(known) >= _MOST_CALLS:
        del known[next(iter(known))]
    known[key] = _Call(guards, dsl_key, is_for_tvm_ffi, lookup.events, lookup.returned, held)


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if type(value) is tuple else type(value) in (*values.PLAIN, float)


def _has_varargs(function: Any) -> bool:
    return bool(function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS))


def _has_others_adapter(lookup: Lookup) -> bool:
    """For a type that has a quick key. It may make a constant of anything in the argument."""
    names = {f"the adapter for {base.__module__}.{base.__qualname__}" for kind in _QUICK_KEYS for base in kind.__mro__}
    return bool(lookup.call and names & lookup.call.parts.keys())


def _guards_of_the_dsl(dsl: Any, used: dict[str, list[str]]) -> Guards:
    guards = Guards()
    guards.watch_table(os.environ._data)  # type: ignore[attr-defined]
    guards.watch_table(vars(dsl.envar))
    for table in adapter_tables():
        guards.watch_table(table)
    for namespace in as_imported.namespaces():
        if (names := used.get(namespace.place)) is not None:
            guards.watch_members_of_the_dsl(namespace.live, names)
            guards.watch_size(namespace.live)
            for name in namespace.tables.keys() & names:
                guards.watch_table(namespace.live.get(name))
    return guards
