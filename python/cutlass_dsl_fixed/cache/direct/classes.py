"""The part of a fingerprint that describes classes, and chooses which of their members to follow."""

import dataclasses
import enum
import functools
import sys
from typing import TYPE_CHECKING, Any

from . import NotFingerprintable, as_imported, functions, libraries, values
from .bytecode import summary_of

if TYPE_CHECKING:
    from .fingerprint import Fingerprint

_BOOKKEEPING = frozenset(
    """__dict__ __weakref__ __firstlineno__ __static_attributes__ __slotnames__ __annotations__ _abc_impl
    __annotate_func__ __annotations_cache__ __dataclass_fields__ __dataclass_params__ __orig_bases__ __parameters__
    _value2member_map_ _member_map_ _member_names_ _hashable_values_""".split()  # noqa: SIM905
)
_CONSTRUCTORS = ("__init__", "__post_init__", "__init_subclass__")
# What the DSL and Python look for on any object.
_PROTOCOLS = frozenset(
    """ir_value mlir_type value type dtype element_type width shape stride layout iterator memspace alignment align to
    size size_in_bytes keys values items write flush""".split()  # noqa: SIM905
)
# These call no member of a subclass but by a special name.
_INERT_BASES = ("builtins", "typing", "abc", "enum", "typing_extensions")


class Classes:
    def __init__(self, fingerprint: "Fingerprint") -> None:
        self._fingerprint = fingerprint
        # Code that takes the class of any object may call it. The constructor of the object being compiled often
        # asks PyTorch about the GPU, so that one counts by its code alone, unless its own methods take their class.
        self.are_all_called = False
        self.of_the_kernel: tuple[type, ...] = ()
        self._followed: list[type] = []
        self._used: set[type] = set()  # More than named.
        self._called: set[type] = set()
        self._checked: set[type] = set()

    def describe(self, kind: type, *, as_a_type: bool) -> None:
        is_newly_used = not (as_a_type or kind in self._used)
        if is_newly_used:
            self._used.add(kind)
            self._called.update(kind.__mro__)
            self.are_all_called |= kind is type
        if self._fingerprint.is_new(kind):
            if _counts_by_name(kind):
                self._fingerprint.add(f"class {kind.__module__} {kind.__qualname__}")
                self._fingerprint.names.update(libraries.ASK_THE_GPU & {kind.__name__})
            else:
                self._describe_a_users(kind)
        if is_newly_used:
            _check(kind)

    def note_a_call_of_its_class(self, method: Any) -> None:
        if any(method.__qualname__.startswith(f"{kind.__qualname__}.") for kind in self.of_the_kernel):
            self._called.update(self.of_the_kernel)

    def describe_that_of(self, instance: Any) -> bool:
        """Returns whether that says all about the instance."""
        kind = type(instance)
        self.describe(kind, as_a_type=True)
        if kind not in values.NATIVE:
            for base in [base for base in kind.__mro__ if base not in self._checked]:
                _check(base)
                self._checked.add(base)
        if issubclass(kind, enum.Enum) and _counts_by_name(kind):
            self._fingerprint.add(repr(instance))
            return True
        return type(kind).__name__ == "DSLSingletonMeta"  # The key takes the DSL's settings apart.

    def _describe_a_users(self, kind: type) -> None:
        fingerprint, members = self._fingerprint, vars(kind)
        if values.is_native(kind):
            raise NotFingerprintable(f"it can reach the native class {kind.__module__}.{kind.__qualname__}")
        fingerprint.describe((kind.__name__, kind.__qualname__, type(kind), kind.__bases__), as_a_type=True)
        self._followed.append(kind)
        scope = getattr(sys.modules.get(kind.__module__), "__dict__", {})
        functions.describe_annotations(
            fingerprint,
            kind.__annotations__ if "__annotate_func__" in members else members.get("__annotations__", {}),
            scope,
        )
        if kind in self.of_the_kernel and (code := getattr(members.get("__init__"), "__code__", None)):
            fingerprint.add(summary_of(code).digest)
        skipped = _BOOKKEEPING
        if issubclass(kind, enum.Enum):
            fingerprint.describe(tuple(kind.__members__.items()))
            skipped |= {*kind.__members__}
        if "__dataclass_fields__" in members:
            fingerprint.add(repr(members["__dataclass_params__"]))
            fingerprint.describe(tuple(map(_parts_of, members["__dataclass_fields__"].values())))
            fingerprint.names.update(members["__dataclass_fields__"])
            skipped |= {"__setattr__", "__delattr__"} if members["__dataclass_params__"].frozen else set()
        if dataclasses.is_dataclass(kind) or hasattr(kind, "__new_from_mlir_values__"):  # The DSL rebuilds these.
            self._called.update(kind.__mro__)
        has_an_active_base = any(_counts_by_name(base) and base.__module__ not in _INERT_BASES for base in kind.__mro__)
        wanted = {name: member for name, member in members.items() if name not in skipped}
        fingerprint.follow_if(kind.__qualname__, wanted, functools.partial(self._is_wanted, kind, has_an_active_base))

    def _is_wanted(self, kind: type, has_an_active_base: bool, name: str, member: Any) -> bool:
        if name in _CONSTRUCTORS:
            is_any_called = self.are_all_called and kind not in self.of_the_kernel
            return has_an_active_base or kind in self._called or is_any_called
        if name == "__doc__":
            return name in self._fingerprint.names
        is_special = name[:1] == name[-1:] == "_" or name in _PROTOCOLS or type(member) in values.PLAIN
        if name in as_imported.member_names() and kind not in self.of_the_kernel:
            is_special |= type(member) not in (staticmethod, classmethod)
        if not (is_special or has_an_active_base or name in self._fingerprint.names):
            return False
        if type(member) is classmethod:  # It may call the class that it gets.
            self._called.update(base for each in self._followed if kind in each.__mro__ for base in each.__mro__)
        return True


def _counts_by_name(kind: type) -> bool:
    module = str(kind.__module__)
    if not (libraries.is_the_dsls(module) or libraries.is_a_library(module)):
        return False
    return values.is_native(kind) or libraries.is_defined_where_it_says(kind)


def _check(kind: type) -> None:
    """A class that is only named, as in an annotation, can do nothing. One that is used must be pure."""
    if libraries.is_a_library(str(kind.__module__)) and _counts_by_name(kind):
        libraries.pure_name(kind.__module__, kind.__qualname__, is_class=True)


def _parts_of(field: dataclasses.Field[Any]) -> tuple[Any, ...]:
    defaults = (None if each is dataclasses.MISSING else (each,) for each in (field.default, field.default_factory))
    return field.name, field.init, field.repr, field.compare, *defaults, tuple(field.metadata.items())
