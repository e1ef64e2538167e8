"""A description of values, which is the same in every process where they are alike.

Objects and classes are described with all their members. A function is only named, and a module too: what they lead to
is described when the trace runs the one or asks the other, as steps.py does.
"""

import _abc  # type: ignore[import-not-found]
import abc
import builtins
import copy
import dataclasses
import enum
import hashlib
import inspect
import os
import struct
import sys
import types
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ...upstream import ownership, patches
from .. import jit_functions
from . import NotFingerprintable, code_objects, installed, libraries, values
from .values import PLAIN

_MOST_OBJECTS = 50_000
_DESCRIPTORS = (types.MethodDescriptorType, types.WrapperDescriptorType, types.ClassMethodDescriptorType)
_DESCRIPTORS += (types.MemberDescriptorType, types.GetSetDescriptorType)  # type: ignore[assignment]
_OF_AN_ALIAS = ("_name", "__origin__", "__args__", "__metadata__")
_OF_A_HINT = (
    *_OF_AN_ALIAS,
    "__name__",
    "__forward_arg__",
    "__supertype__",
    "__bound__",
    "__constraints__",
    "__value__",
)
# To call such a function runs none of its code, so the recorder may never notice it.
_STARTS_LATER = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_CANNOT_CHANGE = {tuple, frozenset, int, float, str, bytes, types.MethodType, staticmethod, classmethod, property}

# By id, the texts of what counts by its name and is harmless, such as the DSL's classes. Each is kept alive.
_named: list[Any] = [None, True, False]
_lasting_names = {id(each): repr(each) for each in _named}

# Something that was described and can change: a function, its argument, what it gave, and the input that led there.
Reading = tuple[Callable[[Any], Any], Any, Any, Any]


class Fingerprint:
    def __init__(self) -> None:
        self.objects: list[Any] = []  # Each is known by its place here, as the same object is in another process.
        self.numbers: dict[int, int] = {}
        self.functions: list[types.FunctionType] = []  # The user's, among those objects.
        self.scopes: list[dict[str, Any]] = []  # The globals of those, and of the user's classes.
        self.scope_numbers: dict[int, int] = {}
        self.examples: list[Any] = []  # Run-time tensors and pointers, which are described by their types.
        self.readings: list[Reading] = []
        self.patches: list[patches.Patch] = []  # To the DSL, as the call found them.
        self.optional_packages: list[str] = []  # Of the DSL's, those that it has met and nobody has dealt with.
        self.tables_of_decorators: list[tuple[int, str]] = []  # By function and name. They count once code names them.
        self.reads_declarations = False
        self.can_be_guarded = True  # Whether the readings alone show that nothing has changed.
        self.within: Any = ""  # What is being described, for messages: a text or a step.
        self.ran: list[types.FunctionType] = []
        self.texts: list[str] = []  # The text behind each digest, in which the recorder looks for names.
        self._parts: dict[str, str] = {}
        self._tokens: list[str] = []
        self.add = self._tokens.append
        self._names = _lasting_names.copy()  # With those of the objects that it has numbered.
        self._describers = _DESCRIBERS.copy()
        self._readers: dict[type, list[values.Contents]] = {}

    def copy(self) -> "Fingerprint":
        """One that can go on from here, and leaves this one as it is."""
        made = copy.copy(self)
        vars(made).update({name: each.copy() for name, each in vars(self).items() if type(each) in (list, dict)})
        made.add = made._tokens.append
        return made

    def cut(self) -> str:
        """The digest of what was described since the last cut."""
        self.texts.append(text := "\n".join(self._tokens))
        self._tokens.clear()
        if "cutlass.experimental." in text:
            self.optional_packages += installed.OPTIONAL_PACKAGE.findall(text)
        return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()[:32]

    def begin(self, part: str, *facts: object) -> None:
        """What is described from here on is the input of that name. facts: its first, which count by their `repr`."""
        if self.within:
            self._parts[self.within] = self._parts.get(self.within, "") + self.cut()
        self.within = part
        self.add(repr(facts))

    def parts(self) -> dict[str, str]:
        """Ends the last part, and gives the digest of each."""
        self.begin("")
        self._tokens.clear()
        return self._parts

    def read(self, read: Callable[[Any], Any], source: Any) -> Any:
        seen = read(source)
        self.readings.append((read, source, seen, self.within))
        return seen

    def describe(self, value: Any, as_a_type: bool = False) -> None:
        """as_a_type: a class here is only named, as in an annotation, and not called."""
        if type(value) is tuple:
            self._describe_each(value, as_a_type)
        elif (kind := type(value)) in PLAIN:
            self.add(repr(value))
        elif name := self._names.get(id(value)):
            self.add(name)
        else:
            (self._describers.get(kind) or self._describer_of(kind))(self, value, as_a_type)

    def describe_members(self, members: dict[str, Any], as_a_type: bool = False) -> None:
        self._describe_each(members.values(), as_a_type, "\0".join(["{", *members]))

    def _describe_each(self, items: Collection[Any], as_a_type: bool, heading: str = "") -> None:
        """Most of a look-up is spent here, so it repeats `describe` and saves a call."""
        add, name_of = self.add, self._names.get
        add(heading or f"({len(items)}")
        for each in items:
            if name := name_of(id(each)):
                add(name)
            elif (kind := type(each)) in PLAIN:
                add(repr(each))
            else:
                (self._describers.get(kind) or self._describer_of(kind))(self, each, as_a_type)

    def _describer_of(self, kind: type) -> "Describer":
        """For a type that it has not met."""
        if issubclass(kind, type):
            found: Describer = Fingerprint._describe_class
        elif issubclass(kind, types.ModuleType):
            found = Fingerprint._describe_module
        elif kind.__module__ in ("typing", "annotationlib") and not ownership.is_the_users(kind):
            found = Fingerprint._describe_hint
        else:
            found = Fingerprint._describe_instance
        self._describers[kind] = found
        return found

    def describe_object(self, value: Any, before_each: Callable[[str], None]) -> None:
        """As `describe`, with a call before each attribute of a plain object that is new."""
        kind = type(value)
        is_plain = ownership.is_the_users(kind) and id(value) not in self.numbers
        if not is_plain or any(map(ownership.is_native, kind.__mro__[:-1])):
            self.describe(value)
        else:
            self._number(value)
            self.describe(kind)
            attributes = self.read(values.attributes_of, value)
            for name, each in attributes.items():
                before_each(name)
                self.describe((name, each))

    def _number(self, value: Any) -> None:
        if (number := len(self.objects)) > _MOST_OBJECTS:
            raise NotFingerprintable("it can reach too many objects")
        self.numbers[key := id(value)] = number
        self._names[key] = f"#{number}"
        self.objects.append(value)

    def _add_name(self, value: Any, name: str) -> None:
        self._names[id(value)] = _lasting_names[id(value)] = name
        _named.append(value)
        self.add(name)

    def _number_of_the_scope(self, scope: dict[str, Any]) -> int:
        """Which functions share their globals is part of the description."""
        if (number := self.scope_numbers.get(id(scope))) is None:
            number = self.scope_numbers[id(scope)] = len(self.scopes)
            self.scopes.append(scope)
        return number

    def _describe_float(self, number: float, _: bool) -> None:
        self.add(f"float {struct.pack('d', number).hex()}")

    def _describe_module(self, module: types.ModuleType, _: bool) -> None:
        if type(values.kind_of_module(module).__getattribute__) is types.FunctionType:  # Any look at it would load it.
            raise NotFingerprintable("it can reach a module that is loaded lazily")
        self._number(module)
        if ownership.of_namespace(vars(module)) is not ownership.DSL:
            self.read(values.kind_of_module, module)  # A new class may bring properties.
        self.add(f"module {vars(module).get('__name__')}")

    def _describe_descriptor(self, descriptor: Any, _: bool) -> None:
        self._describe_each((descriptor.__name__, descriptor.__objclass__), True)

    def _describe_field(self, field: Any, _: bool) -> None:
        self._describe_each(self.read(values.parts_of_fields, (field,)), False)

    def _describe_function(self, function: types.FunctionType, _: bool) -> None:
        code, scope = function.__code__, function.__globals__
        origin = ownership.of_code(code, scope)
        if origin is ownership.USER:
            self._number(function)
            self.functions.append(function)
            place, flags = self._number_of_the_scope(scope), code.co_flags & _STARTS_LATER
            self.add(f"function {function.__module__} {function.__qualname__} {function.__name__} {flags} in {place}")
        elif self._describe_a_function_that_is_not_followed(function, origin):
            return
        attributes = self.read(values.attributes_of, function)
        if not attributes:
            return
        if origin is ownership.USER and "__wrapped__" in attributes:
            # A memoising decorator shows its table so. quack's holds each kernel that the class has compiled.
            tables = [name for name, each in attributes.items() if type(each) is dict and name[0] != "_"]
            self.tables_of_decorators += [(self.numbers[id(function)], name) for name in tables]
            attributes = attributes | dict.fromkeys(tables, "a table")
        self.describe_members(attributes)

    def _describe_a_function_that_is_not_followed(self, function: types.FunctionType, origin: str) -> bool:
        """The DSL's or a library's. Returns whether its name says all."""
        code, scope = function.__code__, function.__globals__
        home, module = str(scope.get("__name__")), str(function.__module__)
        if origin is ownership.LIBRARY and not home.startswith("namedtuple_"):
            libraries.pure_name(home, code.co_name)
            self.reads_declarations |= code.co_name in libraries.READ_A_DECLARATION
        name = f"{home} {code.co_name} {module} {function.__qualname__}"
        if code.co_filename == "<string>" and not home.startswith("namedtuple_"):  # Anyone may have run `exec` there.
            self.add(code_objects.digest(code))
            self.describe(tuple(scope.get(each) for each in code_objects.globals_named_by(code)))
        is_the_dsls = origin is ownership.DSL and module.startswith("cutlass") and ownership.of_module(module) is origin
        if is_the_dsls and ownership.named(module, function.__qualname__) is function:
            inner = getattr(function, "__wrapped__", function)
            if ownership.of_code(getattr(inner, "__code__", code), getattr(inner, "__globals__", scope)) is origin:
                self._add_name(function, name)
                return True
        self._number(function)
        # It may wrap one of the user's.
        held = (*map(values.contents_of, function.__closure__ or ()), function.__defaults__)
        self._describe_each(held, True, f"{name} {code.co_firstlineno if origin is ownership.DSL else ''} {len(held)}")
        if code.co_name != "jit_wrapper" and home != "cutlass._mlir_helpers.op":  # Those two only call it.
            self._describe_the_declarations_among(held)
        return False

    def _describe_the_declarations_among(self, held: Iterable[Any]) -> None:
        """The DSL or a library may read a function's signature and never run it, as for `cute.extern`."""
        for each in held:
            if type(each) is types.FunctionType and id(each) in self.numbers:
                self.add(code_objects.parameters_of(jit_functions.original_code(each)))
                self.describe((each.__defaults__, each.__kwdefaults__ and (*each.__kwdefaults__.items(),)))
                self.describe_members(values.annotations_of(each), True)

    def _describe_builtin(self, function: Any, _: bool) -> None:
        """A method is made anew on each access, so it gets no number."""
        owner = function.__self__
        if owner is None or isinstance(owner, types.ModuleType):
            module = function.__module__ or function.__qualname__.partition(".")[0]
            if ownership.of_module(module) is ownership.DSL:
                self.add(f"{module}.{function.__name__}")
            else:
                self.add(libraries.pure_name("builtins" if hasattr(builtins, module) else module, function.__name__))
        else:
            self.describe((function.__name__, owner))

    def _describe_union(self, union: Any, as_a_type: bool) -> None:
        self._describe_each(union.__args__, as_a_type, f"|{len(union.__args__)}")

    def _describe_hint(self, hint: Any, as_a_type: bool) -> None:
        """Whether equal hints are one object depends on typing's caches, so they get no number."""
        start, objects = len(self._tokens), len(self.objects)
        members = getattr(hint, "__dict__", ())  # An alias hands `getattr` on to its origin, which is slow.
        parts = map(members.get, _OF_AN_ALIAS) if "__origin__" in members and type(members) is dict else None
        self._describe_each(
            (type(hint).__name__, *(parts or (getattr(hint, name, None) for name in _OF_A_HINT))), as_a_type
        )
        text = "\n".join(self._tokens[start:])
        if len(self.objects) == objects and "#" not in text and "only named" not in text and len(_named) < 10_000:
            del self._tokens[start:]
            self._add_name(hint, text)

    def _describe_class(self, kind: type, as_a_type: bool) -> None:
        module = str(kind.__module__)
        origin = ownership.of_module(module)
        is_native = ownership.is_native(kind)
        if origin is not ownership.USER and (is_native or ownership.named(module, kind.__qualname__) is kind):
            name = f"class {module} {kind.__qualname__}"
            try:
                if origin is ownership.LIBRARY:
                    libraries.pure_name(module, kind.__qualname__, is_class=True)
                self._add_name(kind, name)
            except NotFingerprintable:
                if not as_a_type:
                    raise
                self.add(f"{name}, only named")
            return
        if is_native:
            if not as_a_type:
                raise NotFingerprintable(f"it can reach the native class {module}.{kind.__qualname__}")
            self.add(f"class {module} {kind.__qualname__}, only named")
            return
        self._number(kind)
        self.describe((kind.__name__, kind.__qualname__, type(kind), len(kind.__bases__), *kind.__mro__[1:]))
        self.describe(vars(kind).get("__orig_bases__"), True)
        scope = getattr(sys.modules.get(module), "__dict__", {})  # Annotations are evaluated there.
        self.add(f"in {self._number_of_the_scope(scope)}")
        self.describe_members(values.annotations_of(kind), True)
        if type(fields := vars(kind).get("__dataclass_fields__")) is dict:
            self.add(repr(vars(kind).get("__dataclass_params__")))
            self._describe_each(self.read(values.parts_of_fields, fields.values()), False)
        if isinstance(kind, abc.ABCMeta):
            self.describe(self.read(_registered_with, kind), True)
        self.describe_members(self.read(values.attributes_of, kind))

    def _describe_instance(self, value: Any, _: bool) -> None:
        if value is sys.modules:
            raise NotFingerprintable("it can reach every module")
        kind = type(value)
        if (readers := self._readers.get(kind)) is None:
            if self._describe_what_is_known(value, kind):
                return
            readers = self._readers[kind] = values.readers_of(kind)
        self._number(value)
        self.describe(kind)
        for read in readers:
            self.describe(read(value) if kind in _CANNOT_CHANGE else self.read(read, value))
        if kind.__dictoffset__ or hasattr(kind, "__slots__"):
            self.describe_members(attributes := self.read(values.attributes_of, value))
            if ownership.is_the_dsls_class(kind):
                self._describe_the_declarations_among(attributes.values())

    def _describe_what_is_known(self, value: Any, kind: type) -> bool:
        """For objects of the DSL and of libraries that stand for less than their attributes, or hide them."""
        module = str(kind.__module__)
        if values.is_of_a_trace(kind):
            self.add("a dead value")
        elif value is os.environ:  # The trace's reads of it are steps.
            self.add("the environment")
        elif ownership.is_the_users(kind) or (kind in values.NATIVE and kind is not object):
            return False
        elif (module, kind.__name__) in values.EXAMPLE_CLASSES:
            self._number(value)
            self.examples.append(value)
            self.read(values.type_of_an_example, value)
            self.describe((kind, str(value.mlir_type), value._dtype))
            self.describe_members(self.read(values.public_attributes_of, value))
        elif issubclass(kind, enum.Enum) and ownership.named(module, kind.__qualname__) is kind:
            self._add_name(value, f"{module} {kind.__qualname__} {value._name_} {value._value_!r}")
        elif type(kind).__name__ == "DSLSingletonMeta":  # The key takes the DSL's settings apart.
            self.describe(kind)
        elif module == "numpy" and callable(value):
            self.add(libraries.pure_name(getattr(value, "__module__", "numpy"), value.__name__))
        elif kind.__name__ in ("nb_func", "nb_method") and ownership.is_the_dsls_module(module):
            self.add(f"{value.__module__} {value.__qualname__}")
        elif values.known_to_a_library(value) is not None:
            if kind is object:
                self._number(value)
            self.describe((kind.__name__, *self.read(values.known_to_a_library, value)))
        else:
            return False
        return True


Describer = Callable[[Fingerprint, Any, bool], None]
_DESCRIBERS: dict[type, Describer] = {
    tuple: Fingerprint._describe_each,
    float: Fingerprint._describe_float,
    types.FunctionType: Fingerprint._describe_function,
    dataclasses.Field: Fingerprint._describe_field,
    types.UnionType: Fingerprint._describe_union,
    types.GenericAlias: Fingerprint._describe_hint,
    **dict.fromkeys((types.BuiltinFunctionType, types.MethodWrapperType), Fingerprint._describe_builtin),
    **dict.fromkeys(_DESCRIPTORS, Fingerprint._describe_descriptor),
}


def _registered_with(base: type) -> tuple[Any, ...]:
    """Or with a subclass of it. Python has no public way to list them."""
    own = filter(None, (each() for each in _abc._get_dump(base)[0]))
    subclasses: list[type] = type.__subclasses__(base)
    inherited = (each for subclass in subclasses for each in _registered_with(subclass))
    return tuple(sorted({*own, *inherited}, key=repr))
