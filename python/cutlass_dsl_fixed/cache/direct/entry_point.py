"""The TVM-FFI entry point that the DSL adds after the passes, which would take most of a direct hit's time.

It depends on the arguments beyond their traced types: shared and distinct `sym_int`s trace alike.
"""

from typing import Any

from ...dsl import host_ir
from .. import settings
from ..attempt import Attempt
from ..key import digest_of
from . import as_imported, installed, verifying
from .trace import describe_changes
from .walk import Walk


class EntryPoint:
    def __init__(self, attempt: Attempt, hook: Any) -> None:
        """The hook's closure describes the parameters. It is read now, since the hook changes it as it runs."""
        self._attempt = attempt
        self._description = b""
        walk = Walk()
        try:
            walk.describe((hook, attempt.checks_launches))
            describe_changes(walk, as_imported.ENTRY_POINT)
            self._description = walk.digest()
        except Exception as error:  # As for a trace: to run the hook is always right.
            attempt.reasons.append(f"the TVM-FFI entry point was made anew: {error}")

    @property
    def _key(self) -> str | None:
        if not (self._attempt.key and self._description):
            return None
        return digest_of([self._attempt.key.digits.encode(), installed.digest(), self._description])

    def stored(self) -> bytes | None:
        """The module with its entry point, and all that our fixes then add."""
        return self._attempt.get(self._key) if self._key else None

    def keep(self, module: Any) -> None:
        if not self._key:
            return
        if stored := self.stored():
            if self._attempt.level != settings.VERIFY:
                return
            is_wrong = type(module).parse(stored, module.context).operation.get_asm() != module.operation.get_asm()
            if not (is_wrong and verifying.report(self._attempt, ["the TVM-FFI entry point"])):
                return
        self._attempt.put(self._key, host_ir.bytecode(module))
