"""Whose code something is. That follows from its file, since any module can take any name."""

import functools
import os
import sys
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any

from ..overlay import catalogue

DSL, LIBRARY, USER = "the DSL's", "a library's", "the user's"

_HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
_STANDARD = os.path.dirname(os.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
# Their code is judged by name, as the standard library's is. All other Python code is the user's.
_LIBRARIES = ("numpy", "torch", "cuda", "tvm_ffi", "typing_extensions", "packaging")


@functools.cache
def is_ours(file: str) -> bool:
    return file.startswith((_OURS, catalogue.package().__path__[0] + os.sep))


def is_standard(file: str) -> bool:
    return file.startswith(("<frozen ", _STANDARD)) and "-packages" not in file.removeprefix(_STANDARD)


def is_installed(file: str) -> bool:
    """In Python itself or in any package, which a program does not edit."""
    return "/site-packages/" in file or "/dist-packages/" in file or file.startswith(_STANDARD)


@functools.cache
def of_file(file: str) -> str:
    """Our own code counts as the DSL's."""
    if is_ours(file) or file.startswith(_directory_of_the_dsl()):
        return DSL
    if is_standard(file):
        return LIBRARY
    for name in _LIBRARIES:
        members = getattr(sys.modules.get(name), "__dict__", {})
        for folder in members.get("__path__", ()):
            if file.startswith(folder + os.sep):  # PyTorch ships kernels too, which are code like any other.
                return USER if file[len(folder) + 1 :].startswith(("_vendor", "_inductor", "_native")) else LIBRARY
        if file == members.get("__file__"):
            return LIBRARY
    return USER


def _directory_of_the_dsl() -> tuple[str, ...]:
    """None before it is imported. Any further one in its `__path__` is another wheel's."""
    return tuple(each + os.sep for each in getattr(sys.modules.get("cutlass"), "__path__", ())[:1])


def is_the_dsls(frame: FrameType) -> bool:
    file = frame.f_globals.get("__file__")  # A trace asks this for each cast.
    return (of_file(file) if type(file) is str else of_namespace(frame.f_globals)) is DSL


def is_internal(frame: FrameType) -> bool:
    """The DSL's, ours or Python's."""
    return is_the_dsls(frame) or is_standard(frame.f_code.co_filename)


def is_the_dsls_class(kind: type) -> bool:
    return is_the_dsls_module(str(kind.__module__))


def is_the_dsls_module(name: str) -> bool:
    """What another wheel adds to its package from another folder is not."""
    return of_module(name) is DSL


def of_namespace(members: dict[str, Any]) -> str:
    """Of a module, by its attributes."""
    if isinstance(file := members.get("__file__"), str):
        return of_file(file)
    name = str(members.get("__name__"))
    if sys.modules.get(name) is None or vars(sys.modules[name]) is not members:
        return USER
    return _of_a_name(name)


def of_module(name: str) -> str:
    """For the `__module__` of a class or a native function."""
    module = sys.modules.get(name)
    if module is None:
        return _of_a_name(name)
    members = vars(module)
    return of_file(file) if type(file := members.get("__file__")) is str else of_namespace(members)


def _of_a_name(module: str) -> str:
    """Native modules may have no file."""
    package = module.partition(".")[0]
    if package == "cutlass":
        return DSL
    return LIBRARY if package in sys.stdlib_module_names or package in _LIBRARIES else USER


def of_code(code: CodeType, scope: dict[str, Any]) -> str:
    if code.co_filename != "<string>":
        return of_file(code.co_filename)
    # Generated code, such as a dataclass's methods, belongs to the module that it was made for.
    name = str(scope.get("__name__"))
    if "_tuple_new" in scope and name.startswith("namedtuple_"):
        return LIBRARY
    return of_namespace(scope) if getattr(sys.modules.get(name), "__dict__", None) is scope else USER


def is_the_users(definition: Any) -> bool:
    """Of a class or a decorated function. One that only claims a library's module is the user's."""
    module = str(getattr(definition, "__module__", ""))
    if of_module(module) is USER:
        return True
    # A file that is loaded by its path gets a name with no dot.
    if "." in module or (isinstance(definition, type) and is_native(definition)):
        return False
    return named(module, getattr(definition, "__qualname__", "")) is not definition


def is_native(kind: type) -> bool:
    is_made_in_c = not kind.__flags__ & _HEAP_TYPE or kind.__flags__ & IMMUTABLE_TYPE
    return bool(is_made_in_c) or type(vars(kind).get("__new__")) is BuiltinFunctionType


def native_bases(kind: type) -> list[type]:
    """Those that may hold state outside an object's dictionary."""
    return [base for base in kind.__mro__[:-1] if is_native(base) and base.__name__ != "Generic"]


def named(module: str, qualified_name: str) -> Any:
    """What an imported module holds under that name, or None. It runs no code."""
    found: Any = sys.modules.get(module)
    for name in qualified_name.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found
