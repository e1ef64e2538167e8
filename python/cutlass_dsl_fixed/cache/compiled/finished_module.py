"""The compiled module with all that is added after the passes, which would take much of a hit's time.

Its TVM-FFI entry point depends on the arguments beyond their traced types: shared and distinct `sym_int`s trace alike.
"""

import enum
import marshal
import sys
from types import FunctionType
from typing import Any

from ...ir import host_ir
from ...overlay.hook import current_plan
from ...upstream import ownership
from ...upstream.patches import patches_in
from ...upstream.targets import ENTRY_POINT_MAKERS
from ..digests import digest_of, digest_of_the_code
from ..store.entries import Entries
from .key import NoKeyError, checks_launches
from .modules import is_bytecode

_AS_THE_PASSES_LEFT_IT = b"="
_PLAIN = frozenset({type(None), bool, int, float, str})


class FinishedModule:
    def __init__(self, entries: Entries, hook: Any, *, is_verified: bool) -> None:
        """hook: what adds the entry point, or None. It changes its closure as it runs, so that is read now."""
        self._entries = entries
        self.is_verified = is_verified  # It is made anew each time, to compare.
        self.why_not_stored: str | None = None
        self._description = b""
        try:
            cells = [cell.cell_contents for cell in hook.__closure__] if hook else []
            facts = _as_data(cells, {}), checks_launches(), _digest_of_its_makers(bool(hook))
            self._description = marshal.dumps(facts, 2)  # The last version in which equal data give equal bytes.
        except NoKeyError as error:  # To run the hook is always right.
            self.why_not_stored = f"the TVM-FFI entry point was made anew: {error}"

    def _key(self, traced: str) -> str:
        return digest_of([traced.encode(), self._description])

    def stored(self, traced: str) -> bytes | None:
        """traced: the digest of the result of the passes."""
        found = self._entries.get(self._key(traced)) if self._description else None
        found = self._entries.get(traced) if found == _AS_THE_PASSES_LEFT_IT else found
        return found if is_bytecode(found) else None

    def keep(self, traced: str, module: Any) -> bool:
        """Returns whether `verify` found a stored one that differs."""
        stored = self.stored(traced)
        if not self._description or (stored and not self.is_verified):
            return False
        if stored and type(module).parse(stored, module.context).operation.get_asm() == module.operation.get_asm():
            return False
        bytecode = host_ir.bytecode(module)
        is_unchanged = bytecode == self._entries.get(traced)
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
    if kind.__module__ in ENTRY_POINT_MAKERS:
        if id(value) in numbers:
            return (numbers[id(value)],)
        numbers[id(value)] = len(numbers)
        return kind.__qualname__, _as_data(vars(value), numbers)
    if issubclass(kind, enum.Enum):
        return (repr(value),)
    from cutlass._mlir import ir

    if issubclass(kind, (ir.Type, ir.Attribute)):
        return (str(value),)
    if _is_the_dsls(value) and not value.__closure__:
        return value.__qualname__
    if type(kind).__name__ == "DSLSingletonMeta":  # The hook asks it only whether launches are checked.
        return kind.__qualname__
    raise NoKeyError(f"its parameters hold a {kind.__qualname__}")


def _digest_of_its_makers(has_an_entry_point: bool) -> str:
    makers = [sys.modules[name] for name in ENTRY_POINT_MAKERS] if has_an_entry_point else []
    for patch in (patch for module in makers for patch in patches_in(module)):
        # The compiled function's own class, which libraries do patch, has no part in the entry point.
        if "JitCompiledFunction" not in patch.place and not _is_the_dsls(patch.value):
            raise NoKeyError(f"another library has replaced {patch.name}")
    plan = current_plan()
    digest = plan and digest_of_the_code(*makers, host_ir, *(fix.module for fix in plan.in_effect()))
    if not digest:
        raise NoKeyError("the code that makes it was replaced on disk")
    return digest


def _is_the_dsls(value: Any) -> bool:
    """A function of its own, or of ours."""
    return type(value) is FunctionType and ownership.of_code(value.__code__, value.__globals__) is ownership.DSL
