"""After a direct hit, the MLIR module is parsed only when something asks for it, as an export does."""

import re
from typing import Any

from ...util.locks import ForkSafeLock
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
    def __init__(self, bytecode: bytes) -> None:
        self.bytecode = bytecode
        self._parsed: Any = None

    def parsed(self) -> Any:
        """In a context of its own, since the one of its compile goes on to the next."""
        from cutlass._mlir import ir

        with _parsing.current:
            if self._parsed is None:
                context = ir.Context()
                context.enable_multithreading(False)  # Or it would keep a pool of threads.
                self._parsed = ir.Module.parse(self.bytecode, context)
        return self._parsed

    def take_the_place_of(self, empty: Any, compiled: Any) -> bool:
        """As the `ir_module` of the compiled function. Returns whether that is of a kind which allows it."""
        from cutlass.base_dsl.jit_executor import JitCompiledFunction

        if not (isinstance(compiled, JitCompiledFunction) and vars(compiled).get(_ATTRIBUTE) is empty):
            return False
        if _ATTRIBUTE not in vars(JitCompiledFunction):
            setattr(JitCompiledFunction, _ATTRIBUTE, _ParsedOnFirstRead())
        vars(compiled)[_PENDING] = self
        del vars(compiled)[_ATTRIBUTE]
        return True


class _ParsedOnFirstRead:
    """It has no `__set__`, so Python passes over it for every function that has a module of its own."""

    def __get__(self, compiled: Any, owner: Any = None) -> Any:
        pending = getattr(compiled, _PENDING, None)
        if pending is None:
            raise AttributeError(_ATTRIBUTE)
        return vars(compiled).setdefault(_ATTRIBUTE, pending.parsed())
