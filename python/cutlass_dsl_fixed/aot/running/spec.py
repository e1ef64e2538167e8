"""`@aot.export`, and reading a spec file into the list of its C functions."""

import ast
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any, overload

from ...upstream.ownership import is_internal
from ..errors import BuildError, short_path, summary

Describe = Callable[..., Any]
CHECKS = ("on", "strict", "off")
_KEYWORDS = ("name", "options", "variants", "checks", "environment")
_MODULE = "__aot_spec__"
_PACKAGE = "__aot_package__"
_made_by_the_spec: list["Export"] = []


@dataclass(eq=False)
class Export:
    """A function that `@aot.export` marked. It can still be called."""

    describe: Describe
    name: str
    file: str  # With the line, where it was marked.
    line: int
    options: str = ""
    variants: Mapping[str, Mapping[str, Any]] | None = None
    checks: str = "strict"
    environment: Mapping[str, Any] | Callable[[str], Mapping[str, Any]] | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.describe(*args, **kwargs)

    @property
    def place(self) -> str:
        return f"{short_path(self.file)}:{self.line}"

    def call_from_its_line(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """The DSL blames the nearest frame that is not its own. This makes that the export's, and not one of ours."""
        call = ast.increment_lineno(ast.parse("function()", mode="eval"), self.line - 1)
        return eval(compile(call, self.file, "eval"), {"function": functools.partial(function, *args, **kwargs)})

    def variables(self, arch: str) -> tuple[tuple[str, str], ...]:
        try:
            given = self.environment(arch) if callable(self.environment) else self.environment
        except Exception as error:
            raise BuildError(f"{self.name}: its environment for {arch} failed: {summary(error, self.place)}") from error
        if given is not None and not (isinstance(given, Mapping) and all(map(_is_variable, given, given.values()))):
            raise BuildError(
                f"{self.place}: {self.name}: environment must map names to strings or numbers, or be a function of "
                f"the arch that does, as in lambda arch: {{'QUACK_ARCH': arch}}. For {arch} it is {given!r}."
            )
        texts = {name: str(int(each) if isinstance(each, bool) else each) for name, each in (given or {}).items()}
        return tuple(sorted(texts.items()))


def _is_variable(name: object, value: object) -> bool:
    is_name = isinstance(name, str) and re.fullmatch(r"[^=\0]+", name) is not None
    return is_name and isinstance(value, str | int | float | os.PathLike) and "\0" not in str(value)


@dataclass(eq=False)
class Kernel:
    """One C function: an export, or one variant of it."""

    name: str
    export: Export
    keywords: Mapping[str, Any]


@overload
def export(describe: Describe, /, **options: Any) -> Export: ...
@overload
def export(describe: str | None = None, /, **options: Any) -> Callable[[Describe], Export]: ...
def export(describe: Describe | str | None = None, /, **options: Any) -> Export | Callable[[Describe], Export]:
    """Mark a function `f(arch)` of a spec, so that the library gets a C function for it.

    The builder calls `f` for each GPU architecture, such as `"sm_90a"`. It returns `(jit_function, arguments)`, as
    `cute.compile` would take them, or None to leave that architecture out. Write `@aot.export`, or give it options:

    name: the C function's name, after the library's prefix. The default is the Python function's name.
    options: the options for `cute.compile`, such as `"--opt-level 2"`.
    variants: a dict from suffixes to keyword arguments for `f`. Each gives its own C function, `<name>_<suffix>`.
    checks: what the C function checks in each call. `"on"` checks divisibility and alignment. `"strict"`, the default,
        also checks that sizes which share a `sym_int` are equal. `"off"` checks nothing.
    environment: a dict of environment variables to set for this export, or a function of `arch` that returns one.
    """
    if isinstance(describe, str):
        return export(name=describe, **options)
    if unknown := [name for name in options if name not in _KEYWORDS]:
        raise TypeError(f"aot.export has no keyword {', '.join(unknown)}. It takes {', '.join(_KEYWORDS)}.")
    frame = sys._getframe()
    while is_internal(frame) and frame.f_back:
        frame = frame.f_back
    mark = functools.partial(_register, file=frame.f_code.co_filename, line=frame.f_lineno, **options)
    return mark if describe is None else mark(describe)


def _register(describe: Describe, /, name: str | None = None, **options: Any) -> Export:
    if not callable(describe):
        raise TypeError(f"aot.export marks a function of the arch, not a {type(describe).__name__}")
    if name is None and not hasattr(describe, "__name__"):
        raise TypeError(f"a {type(describe).__name__} has no name. Give one with aot.export(name=...).")
    if isinstance(options.get("checks"), str):
        options["checks"] = options["checks"].strip().lower()
    made = Export(describe, describe.__name__ if name is None else name, **options)
    # Count exports made by the spec's own code. One made by an imported module counts only if the spec names it.
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame and frame.f_globals.get("__name__") == _MODULE:
        _made_by_the_spec.append(made)
    return made


def run_spec(path: Path) -> list[Export]:
    """Execute the file and return its exports. It changes sys.path and sys.modules, so call it once in a process."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise BuildError(f"cannot read the spec {path}: {error.strerror}") from None
    module = module_from_spec(ModuleSpec(f"{_package_in(path.parent)}.{_MODULE}", None))
    module.__name__, module.__file__ = _MODULE, os.fspath(path)
    sys.modules[_MODULE] = module
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise BuildError(f"the spec {path} is broken: {summary(error)}") from error
    named = [value for value in vars(module).values() if isinstance(value, Export)]
    return list(dict.fromkeys([*_made_by_the_spec, *named]))


def _package_in(folder: Path) -> str:
    """Make the folder's modules importable, plainly and relatively. The package is imported only if the spec asks."""
    folder = folder.resolve() if os.pardir in folder.parts else folder
    sys.path.insert(0, os.fspath(folder))
    root = folder
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    if names := folder.relative_to(root).parts:
        sys.path.insert(0 if (folder / f"{names[0]}.py").exists() else 1, os.fspath(root))
        return ".".join(names)
    nameless = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    nameless.__path__ = [os.fspath(folder)]
    return _PACKAGE


def kernels_of(exports: Iterable[Export]) -> list[Kernel]:
    kernels, faults = [], []
    for each in exports:
        if not isinstance(each, Export):
            faults.append(f"{each!r} is not marked with @aot.export")
        elif not isinstance(each.options, str) or re.search("--(gpu-arch|enable-tvm-ffi)", each.options):
            faults.append(
                f"{each.place}: {each.name}: options must be a string, without --gpu-arch or --enable-tvm-ffi"
            )
        elif each.checks not in CHECKS:
            faults.append(f'{each.name}: checks must be "on", "strict" or "off", not {each.checks!r}')
        elif each.variants is None:
            kernels.append(Kernel(str(each.name), each, {}))
        elif _is_table_of_keywords(each.variants):
            kernels += [Kernel(f"{each.name}_{suffix}", each, keywords) for suffix, keywords in each.variants.items()]
        else:
            example = "{'f16': {'dtype': Float16}}"
            faults.append(f"{each.place}: {each.name}: variants must map suffixes to keywords, as in {example}")
    seen = set()
    for kernel in kernels:
        place = kernel.export.place
        if not re.fullmatch(r"\w+", kernel.name, re.ASCII):
            faults.append(f"{place}: {kernel.name!r} cannot be part of a C name. Use letters, digits and underscores.")
        if kernel.name in seen:
            faults.append(
                f"{place}: {kernel.name}: duplicate name. Give one of them another with aot.export(name=...)."
            )
        seen.add(kernel.name)
    if faults or not kernels:
        raise BuildError("\n".join(faults) or "the spec exports nothing. Mark a function with @aot.export.")
    return sorted(kernels, key=lambda kernel: kernel.name)


def _is_table_of_keywords(variants: object) -> bool:
    return isinstance(variants, Mapping) and bool(variants) and all(isinstance(v, Mapping) for v in variants.values())
