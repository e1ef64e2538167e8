"""After a direct hit, the MLIR module is parsed only when something asks for it, as an export does."""

import re
from typing import Any

from ...util.locks import ForkSafeLock
from ..modules import fill
from .as_imported import Change

_ATTRIBUTE, _PENDING = "ir_module", "_lazy_module"
# The DSL's constructor looks for this attribute of the module.
_READ_AT_ONCE = b"kernel_extra_args"
_MAY_SEE_THE_MODULE = re.compile(r"\.compiler|\.compile_backend|DSL\..*(compile|jit|mlir)")
_parsing = ForkSafeLock()


def can_wait(bytecode: bytes, patches: list[Change]) -> bool:
    is_watched = any(_MAY_SEE_THE_MODULE.search(f"{each.place}.{each.name}") for each in patches)
    return not is_watched and _READ_AT_ONCE not in bytecode


class LazyModule:
    def __init__(self, empty: Any, bytecode: bytes) -> None:
        """empty: the module that the DSL goes on with."""
        self._module = empty
        self.bytecode: bytes | None = bytecode  # Until it is parsed.

    def filled(self) -> Any:
        with _parsing.current:
            if self.bytecode is not None:
                fill(self._module, type(self._module).parse(self.bytecode, self._module.context))
                self.bytecode = None
        return self._module

    def hand_to(self, compiled: Any) -> None:
        """Its `ir_module` becomes one that is filled when it is first read."""
        from cutlass.base_dsl.jit_executor import JitCompiledFunction

        if self.bytecode is None:
            return
        if not (isinstance(compiled, JitCompiledFunction) and vars(compiled).get(_ATTRIBUTE) is self._module):
            self.filled()
            return
        if _ATTRIBUTE not in vars(JitCompiledFunction):
            setattr(JitCompiledFunction, _ATTRIBUTE, _FilledOnFirstRead())
        vars(compiled)[_PENDING] = self
        del vars(compiled)[_ATTRIBUTE]


class _FilledOnFirstRead:
    """It has no `__set__`, so Python passes over it for every function that has a module of its own."""

    def __get__(self, compiled: Any, owner: Any = None) -> Any:
        pending = getattr(compiled, _PENDING, None)
        if pending is None:
            raise AttributeError(_ATTRIBUTE)
        return vars(compiled).setdefault(_ATTRIBUTE, pending.filled())
