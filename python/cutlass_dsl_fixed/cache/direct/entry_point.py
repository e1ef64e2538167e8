"""The TVM-FFI entry point that the DSL adds after the passes, which would take most of a direct hit's time.

It depends on the arguments beyond their traced types: shared and distinct `sym_int`s trace alike.
"""

from typing import Any

from ...dsl import host_ir
from .. import settings
from ..entries import Entries
from ..key import TracedKey, checks_launches, digest_of
from ..outcomes import Request
from . import as_imported, installed, verifying
from .fingerprint import Fingerprint
from .trace import describe_changes


class EntryPoint:
    def __init__(self, request: Request, entries: Entries, hook: Any) -> None:
        """The hook's closure describes the parameters. It is read now, since the hook changes it as it runs."""
        self._request, self._entries = request, entries
        self.why_not_stored: str | None = None
        self._description = b""
        fingerprint = Fingerprint()
        try:
            fingerprint.describe((hook, checks_launches()))
            describe_changes(fingerprint, as_imported.ENTRY_POINT)
            self._description = fingerprint.digest()
        except Exception as error:  # As for a trace: to run the hook is always right.
            self.why_not_stored = f"the TVM-FFI entry point was made anew: {error}"

    def _key(self, traced: TracedKey) -> str:
        return digest_of([traced.digest.encode(), installed.digest(), self._description])

    def stored(self, traced: TracedKey) -> bytes | None:
        """The module with its entry point, and all that our fixes then add."""
        return self._entries.get(self._key(traced)) if self._description else None

    def keep(self, traced: TracedKey, module: Any) -> str | None:
        """Under `verify`, returns words for the log."""
        if not self._description:
            return None
        verdict = None
        if stored := self.stored(traced):
            if self._request.level != settings.VERIFY:
                return None
            if type(module).parse(stored, module.context).operation.get_asm() == module.operation.get_asm():
                return None
            verdict = verifying.report(self._request.function_name, ["the TVM-FFI entry point"])
        self._entries.put(self._key(traced), host_ir.bytecode(module))
        return verdict
