"""The one object that the steps of a compile pass along.

Upstream's own frames lie between our wrappers, so they find it through one context variable.
"""

import contextlib
import inspect
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..cache.compiled.query import Query
    from ..cache.direct.lookup import Lookup
    from ..ir.notes import Trace


class Compilation:
    """One `cute.compile`, or one call of a `@cute.jit` function from Python."""

    def __init__(self, function: Any = None, keywords: dict[str, Any] | None = None, compiler: Any = None) -> None:
        self.function = function
        self.started = time.perf_counter()
        self.keywords = {} if keywords is None else keywords
        self.compiler = compiler  # `cute.compile` itself, which holds options. None for a call.
        self.dsl: Any = None  # This and the next two are filled in before the trace starts.
        self.arch: str | None = None
        self.options: Any = None
        self.trace: Trace | None = None  # Until the passes over the traced program run.
        self.streams: tuple[Any, Any] | None = None  # The program's stdout and stderr, while the DSL has its own.
        self.cache: Query | None = None  # By default, a call has one only if the DSL's memory lacks the function.
        self.lookup: Lookup | None = None  # Of the direct level, from the start of the trace.
        self.is_preprocessor_deferred = False  # Until that look-up has missed.
        # What fixes learn from the trace, as JSON data. A compile that skips the trace gets it back from the cache.
        # The key says what a finding is about, in words that `verify` can quote.
        self.findings: dict[str, Any] = {}
        self.result: Any = None
        # By kind, such as "environment" or "gpu", and name. What an inner compile reads, the outer depends on.
        self.reads: dict[tuple[str, str], Any] = outer.reads if (outer := current()) else {}

    def is_about_to_trace(self, body: Any) -> bool:
        return self.dsl is None and self.is_of(body)

    def is_of(self, body: Any) -> bool:
        """Whether `body` is the function to compile, and not one that it or an adapter of its arguments calls."""
        function = self.function
        if not isinstance(function, FunctionType | MethodType):
            function = getattr(function, "__call__", None)  # noqa: B004
        return inspect.unwrap(getattr(function, "__func__", function)) is body


_current: ContextVar[Compilation | None] = ContextVar("compilation", default=None)
current = _current.get
# Set by `aot.capture`, for every thread. It gets each `cute.compile` with its arguments, and may give the result.
interceptor: Callable[[Compilation, tuple[Any, ...]], Any] | None = None


@contextlib.contextmanager
def set_current(compilation: Compilation | None) -> Iterator[None]:
    """With None, for a question about this machine and not about the target."""
    token = _current.set(compilation)
    try:
        yield
    finally:
        _current.reset(token)


def arch_being_compiled() -> str | None:
    """A record may outlast its compile, as while the function runs. The MLIR context does not."""
    compilation = _current.get()
    if compilation is None or compilation.arch is None:
        return None
    from cutlass._mlir import ir

    return None if ir.Context.current is None else compilation.arch


def is_for_tvm_ffi() -> bool:
    return bool((compilation := _current.get()) and compilation.options and compilation.options.enable_tvm_ffi)


def note_read(kind: str, name: str, value: Any) -> None:
    if compilation := _current.get():
        compilation.reads.setdefault((kind, name), value)
