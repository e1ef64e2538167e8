"""What an object holds: its attributes, and the contents of the native types that we know."""

import _thread
import collections
import contextlib
import contextvars
import functools
import gc
import hashlib
import os
import re
import struct
import sys
import types
from collections.abc import Callable
from typing import Any

from ..sources import PROGRESS
from . import NotFingerprintable

Contents = Callable[[Any], Any]

PLAIN = frozenset({type(None), bool, int, str, bytes, range, type(...), type(NotImplemented)})
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_OF_MLIR = ("Type", "Attribute")
MEMOISED = type(functools.cache(bool))


def _nothing(_: Any) -> tuple[()]:
    return ()


def _pairs(mapping: Any) -> tuple[Any, ...]:
    return *mapping.keys(), *mapping.values()


def _members(group: Any) -> tuple[Any, ...]:
    """Only a set of numbers has the same order in every process."""
    return tuple(group if all(type(each) is int for each in group) else sorted(group, key=repr))


NATIVE: dict[type, Contents] = {
    int: int.__repr__,
    float: lambda number: struct.pack("d", number),
    complex: lambda number: (number.real, number.imag),
    str: str.__repr__,
    bytes: bytes.hex,
    bytearray: bytearray.hex,
    tuple: lambda items: (*tuple.__iter__(items),),
    list: lambda items: (*list.__iter__(items),),
    dict: lambda mapping: (*dict.keys(mapping), *dict.values(mapping)),
    set: _members,
    frozenset: _members,
    slice: lambda part: (part.start, part.stop, part.step),
    collections.OrderedDict: lambda mapping: tuple(mapping),
    collections.defaultdict: lambda mapping: mapping.default_factory,
    collections.deque: lambda items: (items.maxlen, *items),
    types.MappingProxyType: _pairs,
    types.MethodType: lambda method: (method.__func__, method.__self__),
    functools.partial: lambda partial: (partial.func, partial.args, partial.keywords),
    property: lambda getter: (getter.fget, getter.fset, getter.fdel),
    staticmethod: lambda method: method.__func__,
    classmethod: lambda method: method.__func__,
    re.Pattern: lambda pattern: (pattern.pattern, pattern.flags),
    struct.Struct: lambda packer: packer.format,
    contextvars.ContextVar: lambda variable: _value_of(variable),
    type(vars(collections.namedtuple("Pair", "first"))["first"]): lambda getter: getter.__reduce__()[1][0],
    **dict.fromkeys([object, types.SimpleNamespace, MEMOISED, _thread.LockType, _thread.RLock], _nothing),
}


def _value_of(variable: contextvars.ContextVar[Any]) -> tuple[Any, ...]:
    with contextlib.suppress(LookupError):
        return (variable.get(),)
    return ()


def is_native(kind: type) -> bool:
    is_made_in_c = not kind.__flags__ & _HEAP_TYPE or kind.__flags__ & _IMMUTABLE_TYPE
    return bool(is_made_in_c) or type(vars(kind).get("__new__")) is types.BuiltinFunctionType


def readers_of(kind: type) -> list[Contents]:
    """One for each native base."""
    natives = [base for base in kind.__mro__[:-1] if is_native(base) and base.__name__ != "Generic"]
    if not all(base in NATIVE for base in natives):
        raise NotFingerprintable(f"it can reach a {kind.__module__}.{kind.__qualname__}, which cannot be described")
    return [NATIVE[base] for base in natives]


def attributes_of(value: Any) -> dict[str, Any]:
    """A copy of those in its __dict__ and its slots, read without running any code of its own."""
    kind = type(value)
    found = dict(object.__getattribute__(value, "__dict__")) if kind.__dictoffset__ else {}
    for base in kind.__mro__:
        if vars(base).get("__slots__"):
            for name, slot in vars(base).items():
                if type(slot) is types.MemberDescriptorType:
                    with contextlib.suppress(AttributeError):
                        found[name] = slot.__get__(value)
    if kind in (staticmethod, classmethod, MEMOISED):  # The rest are copies of the function's.
        copied = ("__", *PROGRESS)
        return {name: each for name, each in found.items() if name == "__wrapped__" or not name.startswith(copied)}
    return found


def memoised_by(function: Any) -> tuple[Any, ...]:
    """The arguments and results in an lru_cache, which may be older than what they were made from."""
    if not function.cache_info().currsize:
        return ()
    is_bounded = function.cache_parameters()["maxsize"] is not None
    held = [each for each in gc.get_referents(function) if each is not vars(function)]
    held = [each for each in held if not (isinstance(each, type) and each.__module__ == "functools")]
    # A bounded one shows its contents beside its table, whose values are opaque.
    links = [
        each for each in held if is_bounded and type(each) is dict and "_lru_list" in repr(type([*each.values(), 0][0]))
    ]
    return tuple(
        tuple(each.items()) if type(each) is dict else each for each in held if not any(each is link for link in links)
    )


def known_to_a_library(value: Any) -> tuple[Any, ...] | None:
    """What stands for an object of a library that we know, or None."""
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    if value is os.environ and kind.__module__ == "os":  # The trace's reads are recorded.
        return ()
    if value is sys.stdout or value is sys.stderr or (package, kind.__name__) in (("builtins", "object"),):
        return ()
    if package == "logging" and kind.__name__.endswith("Logger"):
        return value.name, value.getEffectiveLevel(), value.manager.disable
    if package == "cuda" and hasattr(kind, "__int__"):
        return (int(value),)
    if (package, kind.__name__) in (("torch", "dtype"), ("torch", "device"), ("torch", "Size"), ("tvm_ffi", "dtype")):
        return (repr(value),)
    if kind.__module__ == "sys" and isinstance(value, tuple):
        return (repr(value),)
    if package == "cutlass" and any(base.__name__ in _OF_MLIR and is_native(base) for base in kind.__mro__):
        return (str(value),)
    if package == "numpy":
        numpy = sys.modules["numpy"]
        if isinstance(value, numpy.dtype):
            return (repr(value),)
        if (kind is numpy.ndarray or isinstance(value, numpy.generic)) and not value.dtype.hasobject:
            if value.nbytes > 2**24:
                raise NotFingerprintable("it can reach a large array")
            return repr(value.dtype), value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
    return None
