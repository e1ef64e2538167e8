"""Values that a trace left behind, as JSON, and making them again. That runs no code that the JSON names.

Anything but None, a Boolean, an integer or a text is a list that starts with its kind. An object that the fingerprint
met is stored as its number there, and one that an imported module holds as its name.
"""

import collections
import enum
import functools
import struct
import sys
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from ...upstream import ownership
from ...upstream.patches import ABSENT
from ...upstream.source_code import code_in
from .. import jit_functions
from . import NotFingerprintable, values
from .fingerprint import Fingerprint
from .values import DeadValue

DEAD = ["dead"]

_AS_THEY_ARE = (type(None), bool, int, str)
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, collections.OrderedDict)}
_METHODS: dict[str, type] = {kind.__name__: kind for kind in (staticmethod, classmethod)}
_CONSTANTS = {"...": ..., "absent": ABSENT}
# What Python and the DSL's decorator put in the class of a struct.
_OF_EVERY_STRUCT = frozenset(
    """__module__ __doc__ __setattr__ __repr__ __get_mlir_types__ __extract_mlir_values__
    __new_from_mlir_values__""".split()  # noqa: SIM905
)


def _structs() -> Any:
    return sys.modules["cutlass.cute.core"].struct


class Packer:
    def __init__(self, fingerprint: Fingerprint) -> None:
        self._known, self._ran = fingerprint.numbers, fingerprint.ran
        self._made: dict[int, int] = {}  # By id, the numbers of what has been packed and has an identity.
        self._open: set[int] = set()
        self.has_met_a_dead_value = False

    def pack(self, value: Any) -> Any:
        """DEAD for a value of the traced program. Raises NotFingerprintable for one that cannot be made again."""
        kind = type(value)
        if kind in _AS_THEY_ARE:
            return value
        if id(value) in self._known:
            return ["known", self._known[id(value)]]
        if id(value) in self._made:
            return ["again", self._made[id(value)]]
        if id(value) in self._open:
            raise NotFingerprintable("an object that holds itself")
        if values.is_dead(value, self._known):
            self.has_met_a_dead_value = True
            return DEAD
        if packed := self._pack_a_constant(value, kind):
            return packed
        self._open.add(id(value))
        packed = self._pack_an_object(value, kind)
        self._open.remove(id(value))
        self._made[id(value)] = len(self._made)
        return ["new", *packed]

    def pack_or_refuse(self, value: Any, what_the_trace_does: str) -> Any:
        try:
            return self.pack(value)
        except NotFingerprintable as error:
            raise NotFingerprintable(f"{what_the_trace_does} {error}") from None

    def _pack_all(self, items: Iterable[Any]) -> list[Any]:
        return [*map(self.pack, items)]

    def _pack_a_constant(self, value: Any, kind: type) -> list[Any] | None:
        if kind is float:
            return ["float", struct.pack("d", value).hex()]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is tuple:
            return ["tuple", *self._pack_all(value)]
        if kind in (slice, range):
            return [kind.__name__, *self._pack_all((value.start, value.stop, value.step))]
        if kind is MethodType:
            return ["method", self.pack(value.__func__), self.pack(value.__self__)]
        if issubclass(kind, enum.Enum) and kind._member_map_.get(name := value._name_) is value:
            return ["member", self.pack(kind), name]
        if (kind.__module__, kind.__name__) == ("torch", "dtype"):
            return ["named", *str(value).split(".")]
        if issubclass(kind, type | FunctionType | BuiltinFunctionType):
            place = str(value.__module__), value.__qualname__
            if ownership.named(*place) is value:
                return ["named", *place]
        return next((["constant", name] for name, each in _CONSTANTS.items() if each is value), None)

    def _pack_an_object(self, value: Any, kind: type) -> list[Any]:
        structs = _structs()
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *self._pack_all(value if kind is list else values.NATIVE[kind](value))]
        if kind in _MAPPINGS.values():
            return [kind.__name__, *self._pack_all(value.items())]
        if kind is functools.partial and not vars(value):
            return ["partial", *self._pack_all((value.func, value.args, (*value.keywords.items(),)))]
        if kind is SimpleNamespace:
            return ["namespace", *self._pack_all(vars(value).items())]
        if kind in _METHODS.values():
            return [kind.__name__, self.pack(value.__func__)]
        if kind is FunctionType:
            return self._pack_a_function(value)
        if kind is structs._MemRangeMeta:
            return ["MemRange", *self._pack_all((value._dtype, value._size))]
        if kind is structs._AlignMeta:
            return ["Align", *self._pack_all((value._dtype, value._align))]
        if issubclass(kind, structs) and ownership.of_module(kind.__module__) is ownership.DSL:
            return self._pack_a_struct(kind, value._cls, value._annotations)
        natives = ownership.native_bases(kind)
        if natives not in ([], [tuple]) or kind is object or hasattr(kind, "__del__"):
            what = kind.__name__ if kind is not type else "class"
            raise NotFingerprintable(f"a {what} that cannot be stored")
        items = (*tuple.__iter__(value),) if natives else None
        return ["object", *self._pack_all((kind, items, (*values.attributes_of(value).items(),)))]

    def _pack_a_function(self, function: FunctionType) -> list[Any]:
        """One that the trace defined, as the place of its code within a function that ran."""
        for outer in () if function.__closure__ or function.__kwdefaults__ or vars(function) else self._ran:
            codes = [*map(id, code_in(jit_functions.original_code(outer)))]
            if id(function.__code__) in codes and outer.__globals__ is function.__globals__:
                place = outer, codes.index(id(function.__code__)), function.__qualname__
                annotations = (*values.annotations_of(function).items(),)
                return ["function", *self._pack_all((*place, function.__defaults__, annotations))]
        raise NotFingerprintable("a function that cannot be stored")

    def _pack_a_struct(self, decorator: type, cls: type, fields: dict[str, Any]) -> list[Any]:
        # The preprocessor leaves a function there for each side of a conditional expression.
        members = values.attributes_of(cls).items()
        own = {name: each for name, each in members if name not in _OF_EVERY_STRUCT and not name.startswith("ifexp_")}
        own |= {"__module__": cls.__module__, "__qualname__": cls.__qualname__, "__doc__": cls.__doc__}
        if cls.__bases__ != (object,):
            raise NotFingerprintable("a struct with a base class")
        return ["struct", *self._pack_all((decorator, cls.__name__, (*own.items(),), (*fields.items(),)))]


class Unpacker:
    def __init__(self, fingerprint: Fingerprint) -> None:
        self._known = fingerprint.objects
        self._made: list[Any] = []

    def unpack(self, packed: Any) -> Any:
        if type(packed) is not list:
            return packed
        kind, *parts = packed
        if kind != "new":
            return _MAKE_A_CONSTANT[kind](self, *map(self.unpack, parts))
        made = _make(parts[0], [*map(self.unpack, parts[1:])])
        self._made.append(made)
        return made


def _named(module: str, name: str) -> Any:
    if (found := ownership.named(module, name)) is None:
        raise NotFingerprintable(f"{module}.{name} is not imported")
    return found


_MAKE_A_CONSTANT: dict[str, Any] = {
    "known": lambda unpacker, number: unpacker._known[number],
    "again": lambda unpacker, number: unpacker._made[number],
    "dead": lambda _: DeadValue(),
    "constant": lambda _, name: _CONSTANTS[name],
    "float": lambda _, text: struct.unpack("d", bytes.fromhex(text))[0],
    "bytes": lambda _, text: bytes.fromhex(text),
    "tuple": lambda _, *items: items,
    "slice": lambda _, *bounds: slice(*bounds),
    "range": lambda _, *bounds: range(*bounds),
    "method": lambda _, function, owner: MethodType(function, owner),
    "member": lambda _, kind, name: vars(kind)["_member_map_"][name],
    "named": lambda _, module, name: _named(module, name),
}


def _make(kind: str, parts: list[Any]) -> Any:
    if collection := _COLLECTIONS.get(kind) or _MAPPINGS.get(kind):
        return collection(parts)
    if kind in _METHODS:
        return _METHODS[kind](*parts)
    if kind == "namespace":
        return SimpleNamespace(**dict(parts))
    if kind == "function":
        outer, index, qualified_name, defaults, annotations = parts
        code = code_in(jit_functions.original_code(outer))[index]
        function = FunctionType(code, outer.__globals__, None, defaults)
        function.__qualname__, function.__annotations__ = qualified_name, dict(annotations)
        return function
    if kind == "partial":
        return functools.partial(parts[0], *parts[1], **dict(parts[2]))
    if kind in ("MemRange", "Align"):
        return getattr(_structs(), kind)[tuple(parts)]
    if kind == "struct":
        decorator, name, members, fields = parts
        if not (issubclass(decorator, _structs()) and ownership.of_module(decorator.__module__) is ownership.DSL):
            raise NotFingerprintable("its record is damaged")
        return decorator(type(name, (), {**dict(members), "__annotations__": dict(fields)}))
    cls, items, attributes = parts
    made = object.__new__(cls) if items is None else tuple.__new__(cls, items)
    for name, value in attributes:
        values.set_attribute(made, name, value)
    return made
