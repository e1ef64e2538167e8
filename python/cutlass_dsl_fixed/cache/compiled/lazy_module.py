"""A stored MLIR module that is parsed only when something asks for it, as an export does."""

from typing import Any

from ...ir import host_ir
from ...util.locks import ForkSafeLock
from .modules import fill

_ATTRIBUTE, _PENDING = "ir_module", "_lazy_module"
# The DSL's constructor looks for this attribute of the module.
_READ_AT_ONCE = b"kernel_extra_args"
_parsing = ForkSafeLock()


def can_wait(bytecode: bytes) -> bool:
    return _READ_AT_ONCE not in bytecode


def bytecode_of(compiled: Any) -> bytes:
    """Of a compiled function's module, which stays unparsed if it is."""
    own = vars(compiled)
    return host_ir.bytecode(own[_ATTRIBUTE]) if _ATTRIBUTE in own else bytes(own[_PENDING].bytecode)


class LazyModule:
    def __init__(self, bytecode: bytes, stand_in: Any = None) -> None:
        """stand_in: the empty module that the DSL works with meanwhile."""
        self.bytecode, self._stand_in = bytecode, stand_in
        self._parsed: Any = None

    def parsed(self) -> Any:
        """In a context of its own, since the one of its compile may be gone."""
        from cutlass._mlir import ir

        with _parsing.current:
            if self._parsed is None:
                context = ir.Context()
                context.enable_multithreading(False)  # Or it would keep a pool of threads.
                self._parsed = ir.Module.parse(self.bytecode, context)
        return self._parsed

    def hand_to(self, compiled: Any) -> None:
        """As the `ir_module` of the compiled function. One of an unknown kind gets it parsed at once."""
        from cutlass.base_dsl.jit_executor import JitCompiledFunction

        empty, self._stand_in = self._stand_in, None
        if not (isinstance(compiled, JitCompiledFunction) and vars(compiled).get(_ATTRIBUTE) is empty):
            fill(empty, type(empty).parse(self.bytecode))
            return
        self.replace_the_module_of(compiled)

    def replace_the_module_of(self, compiled: Any) -> None:
        from cutlass.base_dsl.jit_executor import JitCompiledFunction

        if _ATTRIBUTE not in vars(JitCompiledFunction):
            setattr(JitCompiledFunction, _ATTRIBUTE, _ParsedOnFirstRead())
        vars(compiled)[_PENDING] = self
        del vars(compiled)[_ATTRIBUTE]


class _ParsedOnFirstRead:
    """It has no `__set__`, so Python passes over it for every function that has a module of its own."""

    def __get__(self, compiled: Any, owner: Any = None) -> Any:
        pending = getattr(compiled, _PENDING, None)
        if pending is None:
            raise AttributeError(_ATTRIBUTE)
        return vars(compiled).setdefault(_ATTRIBUTE, pending.parsed())
