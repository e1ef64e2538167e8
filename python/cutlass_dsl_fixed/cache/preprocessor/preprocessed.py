"""The output of the DSL's preprocessor, kept as Python keeps bytecode in a .pyc file.

A hit replaces the parsing, rewriting and compiling of one function. The DSL then runs the stored code as it would the
new, so defaults and annotations are evaluated as always.
"""

import ast
import contextlib
import marshal
import pickle
import sys
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ...util.overrides import AttributeOverride, replaced
from ..store.directory import PREPROCESSED
from ..store.entries import Entries
from .preprocessor_key import key_of

_SHOW_THE_PREPROCESSOR = ("print_after_preprocessor", "log_to_console", "log_to_file")


class Preprocessing:
    """One run of the preprocessor on one function."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._key: str | None = None  # Set while the output can be stored.
        self._stored: CodeType | None = None
        self._made: CodeType | None = None
        self._globals: dict[str, str] = {}  # The kind of each that was looked up.
        self._defaults: dict[str, str] | str = ""  # What the DSL was told of the names in default arguments.
        self._errors: dict[int, BaseException] = {}  # That the output raises, by number, if a loop proves dynamic.

    def load(self, preprocessor: Any, function: Any) -> bool:
        """Whether the output is known. If not, this starts to note which globals the preprocessor looks up."""
        session = preprocessor.session_data
        scope = session.function_globals
        if not (key := key_of(preprocessor, function)):
            return False
        if payload := self._entries.get(key, PREPROCESSED):
            code, kinds, defaults, errors = marshal.loads(payload)
            if defaults:
                told = ast.parse(defaults).body[0] if isinstance(defaults, str) else defaults
                preprocessor._inject_default_arg_values(function, told)
            if all(_kind_of(scope.get(name)) == kind for name, kind in kinds.items()):
                if errors:
                    _deferred_errors().update(pickle.loads(errors))
                self._stored = code
                return True
        self._key = key
        session.function_globals = _WatchedGlobals(scope, self._globals)
        return False

    def note_the_defaults(self, told: ast.FunctionDef | dict[str, str]) -> None:
        """The DSL adds those names to the globals, as a hit must too. Before 4.8.0 it passes the whole definition."""
        if isinstance(told, dict):
            self._defaults = told
        elif any(isinstance(each, ast.Name) for each in (*told.args.defaults, *told.args.kw_defaults)):
            self._defaults = f"def _({ast.unparse(told.args)}): pass"

    def renumber(self, number: int) -> int:
        """The DSL counts its deferred errors from 0 in each process. Stored output needs numbers that hold in all."""
        if not self._key:
            return number
        lasting = int(self._key[:15], 16) + len(self._errors)
        self._errors[lasting] = _deferred_errors()[lasting] = _deferred_errors().pop(number)
        return lasting

    def code_to_run(self, made: CodeType) -> CodeType:
        """made: what the DSL has compiled, which after a hit is empty."""
        if self._stored is None:
            self._made = made
            return made
        if note := getattr(sys.modules["cutlass.base_dsl.dsl"], "_pyir_note_preprocessed_code", None):
            note(self._stored)
        return self._stored

    def store(self) -> None:
        if self._key and self._made:
            errors = _pickled(self._errors) if self._errors else b""
            if errors is not None:
                payload = marshal.dumps((self._made, self._globals, self._defaults, errors))
                self._entries.put(self._key, payload, PREPROCESSED)


def _deferred_errors() -> dict[int, BaseException]:
    from cutlass.base_dsl import ast_helpers

    errors: dict[int, BaseException] = ast_helpers._deferred_for_errors
    return errors


def _pickled(errors: dict[int, BaseException]) -> bytes | None:
    """None unless they come back with the same words."""
    with contextlib.suppress(Exception):
        copies = pickle.loads(pickled := pickle.dumps(errors))
        if [*map(str, copies.values())] == [*map(str, errors.values())]:
            return pickled
    return None


_current: ContextVar[Preprocessing | None] = ContextVar("preprocessing", default=None)
current = _current.get


@contextlib.contextmanager
def around_the_preprocessor(dsl: Any, entries: Entries) -> Iterator[None]:
    """Stores the output, unless there was a warning, which a hit would leave out."""
    is_shown = any(getattr(dsl.envar, name, None) for name in _SHOW_THE_PREPROCESSOR)
    preprocessing = None if is_shown else Preprocessing(entries)
    token, show, warned = _current.set(preprocessing), warnings.showwarning, []

    def note_and_show(*args: Any, **kwargs: Any) -> None:
        warned.append(True)
        show(*args, **kwargs)

    try:
        with replaced(warnings, "showwarning", note_and_show):
            yield
    finally:
        _current.reset(token)
    if preprocessing and not warned:
        with entries.may_fail():
            preprocessing.store()


class _WatchedGlobals(AttributeOverride):
    """The preprocessor asks about a global with `get`. It uses the rest to add names for default arguments."""

    def __init__(self, scope: dict[str, Any], kinds: dict[str, str]) -> None:
        super().__init__(scope)
        self._kinds = kinds

    def get(self, name: str, default: Any = None) -> Any:
        self._kinds[name] = _kind_of(self._wrapped.get(name))
        return self._wrapped.get(name, default)

    def __contains__(self, name: str) -> bool:
        return name in self._wrapped

    def __setitem__(self, name: str, value: Any) -> None:
        self._wrapped[name] = value


def _kind_of(value: Any) -> str:
    """As far as the preprocessor cares: it treats calls into a dialect specially, and looks for its decorators."""
    if isinstance(value, ModuleType) and (value.__package__ or "").endswith("._mlir.dialects"):
        return "dialect"
    is_a_decorator = type(value) in (FunctionType, MethodType) and value.__name__ in ("jit", "kernel")
    return str(value.__name__) if is_a_decorator else ""
