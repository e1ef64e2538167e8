"""What an object holds: its attributes, and the contents of the native types that we know."""

import _thread
import collections
import contextlib
import contextvars
import functools
import gc
import hashlib
import operator
import re
import struct
import sys
import types
from collections.abc import Callable, Collection, Container
from dataclasses import MISSING
from typing import Any

from ...upstream import ownership
from ...upstream.patches import ABSENT
from ..jit_functions import PROGRESS, original_code
from . import NotFingerprintable

Contents = Callable[[Any], Any]

PLAIN = frozenset({type(None), bool, int, str, bytes, range, type(...), type(NotImplemented)})
_OF_A_PROGRAM = ("Value", "_OperationBase", "Block", "Location", "InsertionPoint")
EXAMPLE_CLASSES = {("cutlass.cute.runtime", "_Tensor"), ("cutlass.cute.runtime", "_Pointer")}
_FLAGS_OF_A_FIELD = operator.attrgetter("name", "init", "repr", "compare", "hash", "kw_only", "_field_type")
MEMOISED = type(functools.cache(bool))
# What Python keeps in a class for itself, or adds later. The annotations and the fields are described apart.
_BOOKKEEPING = frozenset(
    """__dict__ __weakref__ __firstlineno__ __static_attributes__ __slotnames__ __annotations__ _abc_impl
    __annotate_func__ __annotations_cache__ __dataclass_params__ __dataclass_fields__ __orig_bases__ __parameters__
    __classcell__ __classdictcell__ _value2member_map_ _member_names_ _hashable_values_""".split()  # noqa: SIM905
)


class DeadValue:
    """Stands where a trace that was skipped would have left a value of the traced program."""


def _pairs(mapping: Any) -> tuple[Any, ...]:
    return *mapping.keys(), *mapping.values()


def has_one_order(members: Any) -> bool:
    """Only a set of integers has the same order in every process."""
    return all(type(each) is int for each in members)


def members_of(group: Any) -> tuple[Any, ...]:
    """Sorted where the order varies. set_order.py decides whether a trace could have seen that order."""
    return tuple(group if has_one_order(group) else sorted(group, key=repr))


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
    set: members_of,
    frozenset: members_of,
    slice: lambda part: (part.start, part.stop, part.step),
    collections.OrderedDict: lambda mapping: tuple(mapping),
    collections.defaultdict: lambda mapping: (mapping.default_factory,),
    collections.deque: lambda items: (items.maxlen, *items),
    types.MappingProxyType: _pairs,
    types.MethodType: lambda method: (method.__func__, method.__self__),
    functools.partial: lambda partial: (partial.func, partial.args, partial.keywords),
    property: lambda getter: (getter.fget, getter.fset, getter.fdel),
    staticmethod: lambda method: (method.__func__,),
    classmethod: lambda method: (method.__func__,),
    re.Pattern: lambda pattern: (pattern.pattern, pattern.flags),
    struct.Struct: lambda packer: packer.format,
    contextvars.ContextVar: lambda variable: _value_of(variable),
    type(vars(collections.namedtuple("Pair", "first"))["first"]): lambda getter: getter.__reduce__()[1][0],
    **dict.fromkeys([operator.itemgetter, operator.attrgetter], lambda getter: getter.__reduce__()[1]),
    _thread.LockType: lambda lock: lock.locked(),
    **dict.fromkeys([object, types.SimpleNamespace, MEMOISED, _thread.RLock], lambda _: ()),
}


def _value_of(variable: contextvars.ContextVar[Any]) -> tuple[Any, ...]:
    with contextlib.suppress(LookupError):
        return (variable.get(),)
    return ()


def readers_of(kind: type) -> list[Contents]:
    """One for each native base."""
    natives = ownership.native_bases(kind)
    if not all(base in NATIVE for base in natives):
        raise NotFingerprintable(f"it can reach a {kind.__module__}.{kind.__qualname__}, which cannot be described")
    return [NATIVE[base] for base in natives]


def attributes_of(value: Any) -> dict[str, Any]:
    """A copy of those in its __dict__ and its slots, read without running any code of its own."""
    kind = type(value)
    if kind is types.FunctionType:
        notes = value.__dict__
        return {name: each for name, each in notes.items() if not name.startswith(PROGRESS)} if notes else {}
    if issubclass(kind, type):
        return {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING}
    found = dict(object.__getattribute__(value, "__dict__")) if kind.__dictoffset__ else {}
    if kind in (staticmethod, classmethod, MEMOISED):  # The rest are copies of the function's.
        copied = ("__", "cache_parameters", *PROGRESS)
        return {name: each for name, each in found.items() if name == "__wrapped__" or not name.startswith(copied)}
    for name, slot in _slots_of(kind) if hasattr(kind, "__slots__") else ():
        with contextlib.suppress(AttributeError):
            found[name] = slot.__get__(value)
    return found


def public_attributes_of(value: Any) -> dict[str, Any]:
    return {name: each for name, each in vars(value).items() if name[0] != "_"}


def outline_of(value: Any) -> tuple[Any, ...]:
    """What can be assigned to an object, and is not among its attributes."""
    if (kind := type(value)) is types.FunctionType:
        keywords = value.__kwdefaults__ and _pairs(value.__kwdefaults__)
        return value.__name__, value.__doc__, original_code(value), value.__defaults__, keywords
    if issubclass(kind, type):
        return value.__name__, value.__mro__, _pairs(annotations_of(value))
    is_a_module = issubclass(kind, types.ModuleType)  # Whose class the recorder changes.
    return () if is_a_module or kind.__flags__ & ownership.IMMUTABLE_TYPE else (kind,)


def set_attribute(owner: Any, name: str, value: Any) -> None:
    """Where `attributes_of` finds it, and with no code of the owner's. ABSENT takes it away."""
    if isinstance(owner, type):
        type.__delattr__(owner, name) if value is ABSENT else type.__setattr__(owner, name, value)
    elif slot := dict(_slots_of(type(owner))).get(name):
        slot.__delete__(owner) if value is ABSENT else slot.__set__(owner, value)
    elif value is ABSENT:
        del object.__getattribute__(owner, "__dict__")[name]
    else:
        object.__getattribute__(owner, "__dict__")[name] = value


def _slots_of(kind: type) -> list[tuple[str, Any]]:
    members = (member for base in kind.__mro__ if vars(base).get("__slots__") for member in vars(base).items())
    return [(name, slot) for name, slot in members if type(slot) is types.MemberDescriptorType]


def parts_of_fields(fields: Collection[Any]) -> tuple[Any, ...]:
    """Of a dataclass, all at once, as there are many. Their types are among its annotations."""
    defaults = [
        (each.name, each.default, each.default_factory, *each.metadata.items())
        for each in fields
        if each.metadata or each.default is not MISSING or each.default_factory is not MISSING
    ]
    return repr([*map(_FLAGS_OF_A_FIELD, fields)]), *defaults


def annotations_of(owner: Any) -> dict[str, Any]:
    """Of a function or a class. Since Python 3.14 they are evaluated when first asked for, which may fail."""
    if isinstance(owner, type) and "__annotate_func__" not in vars(owner):
        found = vars(owner).get("__annotations__", vars(owner).get("__annotations_cache__"))
        return found if type(found) is dict else {}
    try:
        return dict(owner.__annotations__)
    except NameError:
        return {}


def kind_of_module(module: types.ModuleType) -> type:
    """During a trace, its class is the recorder's subclass of this."""
    kind = type(module)
    return kind.__bases__[0] if "_is_watched" in vars(kind) else kind


def contents_of(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return ABSENT


def is_of_a_trace(kind: type) -> bool:
    """Whether its instances are parts of a traced program, which are dead once that is compiled."""
    return kind is DeadValue or any(base.__name__ in _OF_A_PROGRAM and _is_mlirs(base) for base in kind.__mro__)


def is_dead(value: Any, known: Container[int]) -> bool:
    """Whether it is of no use without its traced program. known: the ids of what was there before the trace."""
    kind = type(value)
    if kind in (tuple, list):
        return bool(value) and all(id(each) not in known and is_dead(each, known) for each in value)
    is_the_dsls = ownership.is_the_dsls_class(kind) and not issubclass(kind, type)
    if not (is_the_dsls or kind in (DeadValue, types.FunctionType, types.MethodType, functools.partial)):
        return is_of_a_trace(kind)
    parts, seen = [value], set()
    for part in parts:
        if id(part) in seen or id(part) in known or issubclass(kind := type(part), type | types.ModuleType):
            continue
        if is_of_a_trace(kind) or is_an_mlir_type(kind):
            return True
        seen.add(id(part))
        parts += [part.__closure__, part.__defaults__] if kind is types.FunctionType else gc.get_referents(part)
    return False


def is_an_mlir_type(kind: type) -> bool:
    return any(base.__name__ in ("Type", "Attribute") and _is_mlirs(base) for base in kind.__mro__)


def _is_mlirs(kind: type) -> bool:
    return "._mlir" in str(kind.__module__) and ownership.is_native(kind)


def known_to_a_library(value: Any) -> tuple[Any, ...] | None:
    """What stands for an object of a library that we know, or None."""
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    if kind is object:
        return ()
    if package == "logging" and kind.__name__.endswith("Logger"):
        return value.name, value.getEffectiveLevel(), value.manager.disable
    if package == "cuda" and hasattr(kind, "__int__"):
        return (int(value),)
    if (package, kind.__name__) in (("torch", "dtype"), ("torch", "device"), ("torch", "Size"), ("tvm_ffi", "dtype")):
        return (repr(value),)
    if kind.__module__ == "sys" and isinstance(value, tuple):
        return (repr(value),)
    if ownership.is_the_dsls_class(kind) and is_an_mlir_type(kind):
        return (str(value),)
    if package == "numpy":
        numpy = sys.modules["numpy"]
        if isinstance(value, numpy.dtype):
            return (repr(value),)
        if (kind is numpy.ndarray or isinstance(value, numpy.generic)) and not value.dtype.hasobject:
            if value.nbytes > 2**24:
                raise NotFingerprintable("it can reach a large array")
            base = value.base if type(value.base) is numpy.ndarray else None
            layout = value.shape, value.strides, value.flags.writeable
            return repr(value.dtype), layout, hashlib.sha256(value.tobytes()).digest(), base
    return None


def type_of_an_example(example: Any) -> Any:
    """Of a run-time tensor or pointer, with no need of an MLIR context."""
    return example.__cache_key__


def is_same(now: Any, then: Any) -> bool:
    """Whether one value can stand for the other."""
    return now is then or (type(now) is not dict and is_unchanged(now, then))


def is_unchanged(now: Any, then: Any) -> bool:
    """For two readings of one source. It runs no `==` of the user's, and tells 1 from True and 0.0 from -0.0."""
    if now is then:
        return True
    kind = type(now)
    if kind is not type(then):
        return False
    if kind is dict:
        now, then = (*now, *now.values()), (*then, *then.values())
    elif kind is not tuple:
        return bool(now == then) if kind in PLAIN else kind is float and repr(now) == repr(then)
    if len(now) != len(then):
        return False
    return all(map(operator.is_, now, then)) or all(map(is_same, now, then))
