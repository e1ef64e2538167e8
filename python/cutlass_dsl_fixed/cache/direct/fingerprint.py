"""A description of all that some values can reach, which is the same in every process where they are alike.

Functions are followed through their globals, closures, defaults and imports, and objects through all their
attributes. Of a class or a module only the members are followed that some code on the way names.
"""

import hashlib
import struct
import types
from collections import deque
from collections.abc import Callable
from typing import Any

from . import NotFingerprintable, classes, functions, libraries, values

_MOST_OBJECTS = 50_000
_DESCRIPTORS = (types.MethodDescriptorType, types.WrapperDescriptorType, types.ClassMethodDescriptorType)
_SLOTS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_OF_A_HINT = ("_name", "__origin__", "__args__", "__metadata__", "__forward_arg__", "__supertype__")
_RUN_TIME_CLASSES = {("cutlass.cute.runtime", "_Tensor"), ("cutlass.cute.runtime", "_Pointer")}


class Fingerprint:
    def __init__(self, *, with_places: bool = False, earlier: "Fingerprint | None" = None) -> None:
        """earlier: the one from before the trace. Instances, memos and imports are then taken as it found them."""
        self.with_places = with_places  # Whether the code's files and lines count, as with line information.
        self.earlier = earlier
        self.names: set[str] = set()
        self.unimported: list[str] = []
        self.objects: list[Any] = []  # Each is known by its place here, as the same object is in another process.
        self.numbers: dict[int, int] = {}
        self.states: dict[int, dict[str, Any]] = {}  # The attributes of instances, by id.
        self.methods_of_the_dsl: list[Any] = []  # Functions that others have put in the DSL's classes.
        self.classes = classes.Classes(self)
        self.within = "an argument"  # What is being described, for the text of a NotFingerprintable.
        self._tokens: list[str] = []
        self.add = self._tokens.append
        self._memos: dict[int, tuple[Any, ...]] = {}
        self._later: deque[Any] = deque()
        self._namespaces: list[tuple[str, dict[str, Any], Callable[[str, Any], bool]]] = []
        self._hints: dict[int, tuple[Any, tuple[Any, ...]]] = {}
        self._readers: dict[type, list[values.Contents]] = {}

    def finish(self) -> None:
        """Follows what is left, until that names nothing new."""
        try:
            while self._later or self._follow_what_is_named():
                while self._later:
                    functions.describe_body(self, self._later.popleft())
        except NotFingerprintable as error:
            raise NotFingerprintable(f"{error} (in {self.within})") from None
        libraries.check_names(self.names)

    def digest(self) -> bytes:
        self.finish()
        return hashlib.sha256("\n".join(self._tokens).encode(errors="backslashreplace")).digest()

    def follow_if(self, place: str, members: Any, is_wanted: Callable[[str, Any], bool] | None = None) -> None:
        """By default, a member is followed once some code names it."""
        self._namespaces.append((place, dict(members), is_wanted or (lambda name, _: name in self.names)))

    def _follow_what_is_named(self) -> bool:
        before = len(self._tokens)
        for number, (place, members, is_wanted) in enumerate(self._namespaces):
            for name in [name for name, value in members.items() if is_wanted(name, value)]:
                self.within = f"{place}.{name}"
                self.add(f"{number}.{name}")
                self.describe(members.pop(name))
        return len(self._tokens) > before

    def describe(self, value: Any, *, as_a_type: bool = False) -> None:
        """as_a_type: a class here is only named, and not called."""
        kind = type(value)
        if kind in values.PLAIN:
            self.add(repr(value))
        elif kind is tuple:
            self.add(f"({len(value)}")
            for each in value:
                if type(each) in values.PLAIN:  # Spares most calls.
                    self.add(repr(each))
                else:
                    self.describe(each, as_a_type=as_a_type)
        elif issubclass(kind, type):
            self.classes.describe(value, as_a_type=as_a_type)
        elif (number := self.numbers.get(id(value))) is not None:
            self.add(f"#{number}")
        elif kind is float:
            self.add(f"float {struct.pack('d', value).hex()}")
        elif kind.__module__ == "typing" or kind in (types.GenericAlias, types.UnionType):
            self.describe(self._parts_of_a_hint(value), as_a_type=as_a_type)
        elif kind is types.BuiltinFunctionType or kind is types.MethodWrapperType:  # Made anew on each access.
            functions.describe_builtin(self, value)
        elif kind in _DESCRIPTORS or kind in _SLOTS:
            self.describe((value.__name__, value.__objclass__), as_a_type=True)
        elif self.is_new(value):
            self._describe_new(value, kind)

    def describe_members(self, members: dict[str, Any]) -> None:
        self.add(repr([*members]))
        self.describe((*members.values(),))

    def is_new(self, value: Any) -> bool:
        if id(value) in self.numbers:
            self.add(f"#{self.numbers[id(value)]}")
            return False
        if len(self.objects) > _MOST_OBJECTS:
            raise NotFingerprintable("it can reach too many objects")
        self.numbers[id(value)] = len(self.objects)
        self.objects.append(value)
        return True

    def _parts_of_a_hint(self, hint: Any) -> tuple[Any, ...]:
        """Whether equal hints are one object depends on typing's caches, so they get no number."""
        if id(hint) not in self._hints:
            parts = (getattr(hint, name, None) for name in _OF_A_HINT)
            self._hints[id(hint)] = hint, (type(hint).__name__, *parts)
        return self._hints[id(hint)][1]

    def _describe_new(self, value: Any, kind: type) -> None:
        if kind is types.FunctionType:
            self.add("function")
            self._later.append(value)
        elif issubclass(kind, types.ModuleType):
            functions.describe_module(self, value)
        elif (kind.__module__, kind.__name__) in _RUN_TIME_CLASSES:
            self._describe_run_time_value(value)
        elif kind.__module__ == "numpy" and callable(value):
            self.add(libraries.pure_name(getattr(value, "__module__", "numpy"), value.__name__))
        elif (parts := values.known_to_a_library(value)) is not None:
            self.describe((kind.__name__, *parts))
        else:
            self._describe_instance(value, kind)

    def _describe_run_time_value(self, value: Any) -> None:
        layout = (value.shape, value.stride) if hasattr(type(value), "stride") else ()
        self.describe((str(value.mlir_type), value._dtype, layout))
        address = {"data_ptr": value.data_ptr} if layout else {}
        self.follow_if("a tensor", {**address, "_pointer": address.get("data_ptr") or getattr(value, "_pointer", 0)})

    def _describe_instance(self, value: Any, kind: type) -> None:
        if kind not in self._readers:
            self._readers[kind] = values.readers_of(kind)
        if self.classes.describe_that_of(value):
            return
        for read in self._readers[kind]:
            self.describe(read(value))
        if kind is values.MEMOISED and not libraries.is_the_dsls(str(getattr(value, "__module__", ""))):
            memos = self.earlier._memos if self.earlier else {}
            self._memos[id(value)] = memos[id(value)] if id(value) in memos else values.memoised_by(value)
            self.describe(self._memos[id(value)])
        states = self.earlier.states if self.earlier else {}
        state = self.states[id(value)] = states[id(value)] if id(value) in states else values.attributes_of(value)
        self.describe_members(state)
