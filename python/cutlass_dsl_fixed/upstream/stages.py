"""The objects that the steps of a compile pass along, one for each stage. A step answers by setting a field."""

import inspect
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class JitCall:
    """A call of a `@cute.jit` function from Python."""

    dsl: Any
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    is_done: bool = False
    result: Any = None


@dataclass(eq=False)
class PreprocessorRun:
    dsl: Any
    function: Any
    is_deferred: bool = False
    rewritten: Any = None


@dataclass(eq=False)
class Rewrite:
    """Within such a run, from the function's source to its new statements."""

    preprocessor: Any
    function: Any
    transform: Any  # The DSL's method that does it.
    is_needed: bool = True


@dataclass(eq=False)
class Tracing:
    dsl: Any
    function: Any
    name: str
    types: list[Any]
    module_attributes: dict[str, str]
    args: tuple[Any, ...]
    keyword_args: dict[str, Any]
    signature: inspect.Signature
    options: dict[str, Any]
    # The module, its key in the DSL's own table of compiled functions, and what the function returned.
    result: tuple[Any, str | None, Any] | None = None

    @property
    def arch(self) -> str:
        return str(self.dsl.compile_options.gpu_arch or self.dsl.envar.arch)


@dataclass(eq=False)
class ModuleCompile:
    """From the traced module to the compiled function."""

    dsl: Any
    dsl_key: str | None
    signature: inspect.Signature
    no_cache: bool  # Keeps the DSL from its own caches, in memory and on disk.
    options: dict[str, Any]
    compiled: Any = None


@dataclass(eq=False)
class PassRun:
    compiler: Any
    module: Any
    options: dict[str, Any]
    is_needed: bool = True
