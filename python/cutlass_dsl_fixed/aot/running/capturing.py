"""`aot.capture`: run a library's own entry point up to its `cute.compile`, and take what it was about to compile."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...upstream import compilation as compilations
from ...upstream.compilation import Compilation
from ..errors import BuildError

Captured = tuple[Any, tuple[Any, ...], dict[str, Any]]
# The DSL compiles and runs functions of its own, to ask about the GPU and to convert inputs.
_HELPERS_OF_THE_DSL = ("cutlass.utils.hardware_info", "cutlass.cute.testing", "cutlass.testing")
# Keywords of `cute.compile` that say what becomes of the program, and not what it is.
_DECIDED_BY_THE_BUILD = ("func", "options", "no_cache", "no_jit_engine", "compile_only", "export_name")
_CACHE_HINT = (
    "The library's own cache may have answered. Disable it with the export's `environment`, as with "
    "QUACK_CACHE_ENABLED=0, and do not call the library before the capture."
)


@dataclass(frozen=True)
class LibraryOptions:
    """What a library told `cute.compile`. It travels as the keyword `options` of what is captured."""

    compile_options: Any
    keywords: dict[str, Any]


class _Stop(BaseException):
    """No Exception, which a library might catch to try another kernel."""


class _StandIn:
    """For a kernel that is compiled before the chosen one. It cannot be exported, so no cache on disk stores it."""

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def to(self, device: Any = None) -> "_StandIn":
        return self

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"aot.capture did not compile this kernel, so it has no {name}. If the library's own cache asks for "
            "that, disable the cache with the export's `environment`."
        )


class Capture:
    """Call a library's `function` up to its `cute.compile`, and return what it was about to compile.

    Return the result from an `@aot.export` function, to export a kernel that the library builds itself. Disable the
    library's own cache, or it may never call `cute.compile`.

    The first compile is taken. To choose another, give a part of its function's or class's name, as in
    `capture["Combine"](function, ...)`, or its number from 0, as in `capture[1](function, ...)`.
    """

    def __init__(self, choice: int | str = 0) -> None:
        self._choice = choice

    def __getitem__(self, choice: int | str) -> "Capture":
        """Chooses among several compiles: by a part of the function's or its class's name, or by number from 0."""
        if not (isinstance(choice, str) or (isinstance(choice, int) and choice >= 0)):
            raise TypeError(f"aot.capture[...] takes a part of a kernel's name, or its number from 0, not {choice!r}")
        return Capture(choice)

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Captured:
        """Call `function` as far as its `cute.compile`. Gives (function, arguments, keywords), as an export does."""
        passed: list[str] = []
        taken: list[Captured] = []

        def intercept(compilation: Compilation, arguments: tuple[Any, ...]) -> _StandIn | None:
            if str(getattr(compilation.function, "__module__", "")).startswith(_HELPERS_OF_THE_DSL):
                return None
            name = _name_of(compilation.function)
            if not taken:
                if not (self._choice in name if isinstance(self._choice, str) else self._choice == len(passed)):
                    passed.append(name)
                    return _StandIn()
                taken.append(_as_an_export(compilation, arguments))
            raise _Stop

        outer, compilations.interceptor = compilations.interceptor, intercept
        try:
            function(*args, **kwargs)
        except (_Stop, Exception):  # The library may have raised an error of its own in place of ours.
            if not taken:
                raise
        finally:
            compilations.interceptor = outer
        if taken:
            return taken[0]
        if not passed:
            raise BuildError(f"{_name_of(function)} did not call cute.compile. {_CACHE_HINT}")
        listed = ", ".join(f"[{number}] {name}" for number, name in enumerate(passed))
        raise BuildError(f"{_name_of(function)} compiled no kernel {self._choice!r}, only {listed}. {_CACHE_HINT}")


capture = Capture()


def _name_of(function: Any) -> str:
    if inspect.ismethod(function) and not isinstance(function.__self__, type):
        return f"{type(function.__self__).__qualname__}.{function.__name__}"
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def _as_an_export(compilation: Compilation, arguments: tuple[Any, ...]) -> Captured:
    from cutlass.base_dsl.compiler import _parse_compile_options_from_str

    given = compilation.keywords.get("options")
    if given and isinstance(given, str):
        options = _parse_compile_options_from_str(given)
    else:
        options = copy.deepcopy(compilation.compiler._compile_options)
    keywords = {name: value for name, value in compilation.keywords.items() if name not in _DECIDED_BY_THE_BUILD}
    parameters = inspect.signature(compilation.function).parameters
    for_the_compiler = {name: keywords.pop(name) for name in list(keywords) if name not in parameters}
    return compilation.function, arguments, {**keywords, "options": LibraryOptions(options, for_the_compiler)}
