"""The compiled module with all that is added after the passes, which would take most of a direct hit's time.

Its TVM-FFI entry point depends on the arguments beyond their traced types: shared and distinct `sym_int`s trace alike.
"""

from typing import Any

from ...dsl import host_ir
from .. import settings
from ..entries import Entries
from ..key import TracedKey, checks_launches, digest_of
from ..modules import is_bytecode
from ..outcomes import Request
from . import as_imported, installed, patches
from .fingerprint import Fingerprint

_AS_THE_PASSES_LEFT_IT = b"="


class FinishedModule:
    def __init__(self, request: Request, entries: Entries, hook: Any) -> None:
        """hook: what adds the entry point, or None. It changes its closure as it runs, so that is read now."""
        self._request, self._entries = request, entries
        self.why_not_stored: str | None = None
        self._description = ""
        fingerprint = Fingerprint()
        try:
            fingerprint.describe((hook, checks_launches()))
            for change in as_imported.changes(as_imported.ENTRY_POINT) if hook else ():
                patches.describe(fingerprint, change)
            self._description = fingerprint.cut()
        except Exception as error:  # As for a trace: to run the hook is always right.
            self.why_not_stored = f"the TVM-FFI entry point was made anew: {error}"

    def _key(self, traced: TracedKey) -> str:
        return digest_of([traced.digest.encode(), installed.digest(), self._description.encode()])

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
