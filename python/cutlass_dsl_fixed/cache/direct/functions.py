"""The part of a fingerprint that describes functions, and the globals and modules that they name."""

import builtins
import importlib.util
import sys
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, ForwardRef

from .. import sources
from ..sources import PROGRESS
from . import NotFingerprintable, libraries
from .as_imported import ABSENT
from .bytecode import SELF, Chain, Import, chains_in, summary_of

if TYPE_CHECKING:
    from .fingerprint import Fingerprint


def describe_builtin(fingerprint: "Fingerprint", function: Any) -> None:
    owner = function.__self__
    if owner is None or isinstance(owner, ModuleType):
        module = function.__module__ or function.__qualname__.partition(".")[0]
        if libraries.is_the_dsls(module):
            fingerprint.add(f"{module}.{function.__name__}")
        else:
            fingerprint.add(libraries.pure_name("builtins" if hasattr(builtins, module) else module, function.__name__))
    else:
        fingerprint.describe((function.__name__, owner))


def describe_body(fingerprint: "Fingerprint", function: FunctionType) -> None:
    scope, code = function.__globals__, sources.original_code(function)
    home = str(scope.get("__name__"))
    if libraries.is_the_dsls(home) and code.co_filename != "<string>":
        fingerprint.add(f"{home} {code.co_name} {code.co_firstlineno} {function.__qualname__}")
        fingerprint.names.add(code.co_name)
    elif libraries.is_a_library(home):
        fingerprint.add(f"{libraries.pure_name(home, code.co_name)} {function.__qualname__}")
    else:
        fingerprint.within = function.__qualname__
        _describe_a_users(fingerprint, function)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            value = cell.cell_contents
        except ValueError:
            value = ABSENT
        fingerprint.describe(value, as_a_type=name == "__class__")  # That cell serves super().
    fingerprint.describe_members({name: each for name, each in vars(function).items() if not name.startswith(PROGRESS)})


def _describe_a_users(fingerprint: "Fingerprint", function: FunctionType) -> None:
    scope, code, notes = function.__globals__, sources.original_code(function), vars(function)
    summary = summary_of(code)
    # All that the DSL's own classes hold is in the key.
    if summary.computes_names_of - ({SELF} if function in fingerprint.methods_of_the_dsl else set()):
        raise NotFingerprintable("it computes an attribute's name")
    fingerprint.add(f"{summary.digest} {function.__module__} {function.__qualname__} {function.__name__}")
    fingerprint.names |= summary.names
    if code.co_filename != "<string>":  # Those of a dataclass only compare classes.
        fingerprint.classes.are_all_called |= "__class__" in summary.names
        if summary.takes_its_own_class:
            fingerprint.classes.note_a_call_of_its_class(function)
    if fingerprint.with_places:
        fingerprint.add(
            f"{code.co_filename!r} {code.co_firstlineno} {_places_in(code)} {notes.get('_decorator_location')}"
        )
    # functools.wraps copies these notes to a wrapper.
    if "__wrapped__" not in notes and (dsl := notes.get("_dsl_cls") or notes.get("_dsl_object")):
        fingerprint.describe(dsl if isinstance(dsl, type) else type(dsl), as_a_type=True)
        is_as_written = bool(notes.get("_preprocessed")) and not sources.was_preprocessed(function)
        source = sources.source_of(function)
        fingerprint.add(f"{is_as_written} {len(source)} {source}")
    fingerprint.describe(function.__defaults__)
    fingerprint.describe_members(function.__kwdefaults__ or {})
    describe_annotations(fingerprint, function.__annotations__, scope)
    for name, chains in summary.chains.items():
        _describe_global(fingerprint, name, chains, scope)
    for each in summary.imports:
        _describe_import(fingerprint, each, scope)


def _places_in(code: Any) -> list[Any]:
    return [
        code.co_linetable,
        *((each.co_firstlineno, _places_in(each)) for each in code.co_consts if type(each) is type(code)),
    ]


def describe_annotations(fingerprint: "Fingerprint", annotations: dict[str, Any], scope: dict[str, Any]) -> None:
    fingerprint.add(" ".join(annotations))
    for annotation in annotations.values():
        fingerprint.describe(annotation, as_a_type=True)
        text = annotation.__forward_arg__ if type(annotation) is ForwardRef else annotation
        for chain in chains_in(text) if type(text) is str else ():
            fingerprint.names.update(chain)
            _describe_attributes(fingerprint, scope.get(chain[0], ABSENT), chain[1:], as_a_type="(" not in text)


def _describe_global(fingerprint: "Fingerprint", name: str, chains: list[Chain], scope: dict[str, Any]) -> None:
    value = scope[name] if name in scope else vars(builtins).get(name, ABSENT)
    if type(value) is ModuleType and libraries.is_the_dsls(value.__name__):
        fingerprint.describe(value)
    else:
        for chain in chains:
            _describe_attributes(fingerprint, value, chain)


def _describe_attributes(fingerprint: "Fingerprint", value: Any, names: Chain, *, as_a_type: bool = False) -> None:
    """Through modules only what is named counts, so `torch.float16` does not bring in all of PyTorch."""
    while names and type(value) is ModuleType and not libraries.is_the_dsls(value.__name__):
        if names[0] not in vars(value) and "__getattr__" in vars(value):
            break
        value, names = vars(value).get(names[0], ABSENT), names[1:]
    fingerprint.describe(value, as_a_type=as_a_type or (bool(names) and _only_reads(value, names[0])))


def _only_reads(value: Any, name: str) -> bool:
    """Taking a static method or a constant of a user's class makes no instance."""
    return isinstance(value, type) and not name.startswith("__") and not libraries.is_a_library(value.__module__)


def describe_module(fingerprint: "Fingerprint", module: ModuleType) -> None:
    fingerprint.add(f"module {module.__name__}")
    if not libraries.is_the_dsls(module.__name__):
        if type(module) is not ModuleType:
            raise NotFingerprintable(f"it can reach {module.__name__}, which is no plain module")
        fingerprint.follow_if(
            module.__name__, vars(module), lambda name, _: name in fingerprint.names or name == "__getattr__"
        )


def _describe_import(fingerprint: "Fingerprint", statement: Import, scope: dict[str, Any]) -> None:
    name = importlib.util.resolve_name("." * statement.level + statement.module, scope.get("__package__"))
    if libraries.is_the_dsls(name) or not _is_imported(fingerprint, name):
        return
    module = sys.modules[name]
    if not statement.names:
        fingerprint.describe(sys.modules[name.partition(".")[0]])
    for each in statement.names:
        submodule = f"{name}.{each}"
        was_absent = each not in vars(module) or (fingerprint.earlier and submodule in fingerprint.earlier.unimported)
        if was_absent and "__path__" in vars(module) and not _is_imported(fingerprint, submodule):
            fingerprint.describe(vars(module).get("__getattr__"))
        else:
            _describe_attributes(fingerprint, module, (each,))


def _is_imported(fingerprint: "Fingerprint", name: str) -> bool:
    """For a module that is not, it says whether the import could succeed."""

    def is_there(name: str) -> bool:
        return sys.modules.get(name) is not None and not (
            fingerprint.earlier and name in fingerprint.earlier.unimported
        )

    if is_there(name):
        return True
    parents = [name.rsplit(".", cut)[0] for cut in range(name.count("."), -1, -1)]
    missing = parents[next(index for index, parent in enumerate(parents) if not is_there(parent)) :]
    fingerprint.unimported += missing
    fingerprint.add(f"not imported {missing} {importlib.util.find_spec(missing[0]) is not None}")
    return False
