"""The compiled module with all that is added after the passes, which would take much of a hit's time.

Its TVM-FFI entry point depends on the arguments beyond their traced types: shared and distinct `sym_int`s trace alike.
"""

import enum
import marshal
import sys
from types import FunctionType, ModuleType
from typing import Any

from .. import settings
from ..ir import host_ir
from ..overlay.hook import current_plan
from .entries import Entries
from .key import NoKeyError, TracedKey, checks_launches, digest_of, digest_of_the_code
from .modules import is_bytecode
from .outcomes import Request

_AS_THE_PASSES_LEFT_IT = b"="
_PLAIN = frozenset({type(None), bool, int, float, str})
_BUILDER = ("spec", "mlir_builder", "tvm_ffi_builder", "call_provider")
_MAKERS = (*(f"cutlass.base_dsl.tvm_ffi_builder.{name}" for name in _BUILDER), "cutlass.cutlass_dsl.tvm_ffi_provider")


class FinishedModule:
    def __init__(self, request: Request, entries: Entries, hook: Any) -> None:
        """hook: what adds the entry point, or None. It changes its closure as it runs, so that is read now."""
        self._request, self._entries = request, entries
        self.why_not_stored: str | None = None
        self._description = b""
        try:
            cells = [cell.cell_contents for cell in hook.__closure__] if hook else []
            facts = _as_data(cells, {}), checks_launches(), _digest_of_its_makers(bool(hook))
            self._description = marshal.dumps(facts, 2)  # The last version in which equal data give equal bytes.
        except NoKeyError as error:  # To run the hook is always right.
            self.why_not_stored = f"the TVM-FFI entry point was made anew: {error}"

    def _key(self, traced: TracedKey) -> str:
        return digest_of([traced.digest.encode(), self._description])

    def stored(self, traced: TracedKey) -> bytes | None:
        found = self._entries.get(self._key(traced)) if self._description else None
        found = self._entries.get(traced.digest) if found == _AS_THE_PASSES_LEFT_IT else found
        return found if is_bytecode(found) else None

    def keep(self, traced: TracedKey, module: Any) -> bool:
        """Returns whether `verify` found a stored one that differs."""
        stored = self.stored(traced)
        if not self._description or (stored and self._request.level != settings.VERIFY):
            return False
        if stored and type(module).parse(stored, module.context).operation.get_asm() == module.operation.get_asm():
            return False
        bytecode = host_ir.bytecode(module)
        is_unchanged = bytecode == self._entries.get(traced.digest)
        self._entries.put(self._key(traced), _AS_THE_PASSES_LEFT_IT if is_unchanged else bytecode)
        return stored is not None


def _as_data(value: Any, numbers: dict[int, int]) -> Any:
    """The DSL's description of the parameters. An object that it holds twice ties two sizes, so each gets a number."""
    kind = type(value)
    if issubclass(kind, str):  # As TVM-FFI's dtypes are.
        return (kind.__qualname__, str.__repr__(value))
    if kind in (list, tuple, dict):
        items = (*value, *value.values()) if kind is dict else value
        return [each if type(each) in _PLAIN else _as_data(each, numbers) for each in items]
    if kind.__module__ in _MAKERS:
        if id(value) in numbers:
            return (numbers[id(value)],)
        numbers[id(value)] = len(numbers)
        return kind.__qualname__, _as_data(vars(value), numbers)
    if issubclass(kind, enum.Enum):
        return (repr(value),)
    from cutlass._mlir import ir

    if issubclass(kind, (ir.Type, ir.Attribute)):
        return (str(value),)
    if kind is FunctionType and not value.__closure__ and _is_the_dsls(value):
        return value.__qualname__
    if type(kind).__name__ == "DSLSingletonMeta":  # The hook asks it only whether launches are checked.
        return kind.__qualname__
    raise NoKeyError(f"its parameters hold a {kind.__qualname__}")


def _digest_of_its_makers(has_an_entry_point: bool) -> str:
    makers = [sys.modules[name] for name in _MAKERS] if has_an_entry_point else []
    for module in makers:
        _refuse_a_patch(module)
    plan = current_plan()
    digest = plan and digest_of_the_code(*makers, host_ir, *(fix.module for fix in plan.in_effect()))
    if not digest:
        raise NoKeyError("the code that makes it was replaced on disk")
    return digest


def _refuse_a_patch(module: ModuleType) -> None:
    classes = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__]
    # The compiled function's own class, which libraries do patch, has no part in the entry point.
    for owner in (module, *(each for each in classes if "JitCompiledFunction" not in each.__name__)):
        for name, member in vars(owner).items():
            function = member.__func__ if type(member) in (staticmethod, classmethod) else member
            is_its_own = type(function) is FunctionType and function.__globals__ is vars(module)
            if not is_its_own and callable(function) and not isinstance(function, type) and not _is_the_dsls(function):
                raise NoKeyError(f"another library has replaced {name}")


def _is_the_dsls(function: Any) -> bool:
    """Or ours, or Python's. By its globals, since a wrapper copies the `__module__` of what it wraps."""
    home = function.__globals__.get("__name__") if type(function) is FunctionType else type(function).__module__
    package = str(home).partition(".")[0]
    return package in ("cutlass", "cutlass_dsl_fixed", "tvm_ffi") or package in sys.stdlib_module_names
