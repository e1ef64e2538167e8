"""Kernels of packages that are too heavy to install, run from the files that tools/fetch_sources.py unpacks.

A kernel's module is imported as it is. So is what it needs of its package, and the rest is replaced by stubs.
"""

import importlib
import re
import sys
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FunctionType

from . import imaginary_gpu
from .fetched import NOT_FETCHED, SOURCES
from .program import Library

# Most kernels import these, which takes longer than a trace.
SHARED_IMPORTS = "cutlass.pipeline cutlass.torch quack.compile_utils torch._dynamo triton.language tvm_ffi"
# The packages import these beside their kernels. They are stubs even where they are installed.
DEPENDENCIES = re.compile(
    "deep_gemm|fla|flashinfer|loguru|msgspec|nvshmem|nvtx|psutil|pydantic|regex|rich|safetensors|scipy|sgl_kernel"
    "|tilelang|transformers|yaml"
)
USES_THE_DSL = re.compile(r"(?m)^\s*(import|from) cutlass")


class UninstalledLibrary(Library):
    """`helpers` matches the files that kernels need, besides their neighbours and those that use the DSL."""

    def __init__(self, prefix, package, helpers):
        super().__init__(prefix, package)
        self.helpers = helpers

    def call(self, name, sm, path, /, *args, **kwargs):
        self.add_script(name, sm, path.partition(":")[0], lambda _: self.find(path)(*args, **kwargs))

    def add_script(self, name, sm, module, script):
        """Add `script(module)`, where the module lies in the package."""
        module = f"{self.package}.{module}"
        self.add(name, sm, lambda: script(sys.modules[module]), load=partial(self._load, module))

    def _load(self, module):
        imaginary_gpu.answer_for_any_accelerator()
        sys.path.insert(0, str(SOURCES / self.prefix))  # First, since FlashInfer ships a b12x of its own.
        sys.meta_path.insert(0, _StubFinder(module, self.helpers))
        importlib.import_module(module)


def import_what_they_share():
    if not SOURCES.is_dir():
        sys.exit(NOT_FETCHED)
    for name in SHARED_IMPORTS.split():
        importlib.import_module(name)


class _StubFinder(MetaPathFinder, Loader):
    def __init__(self, kernels, helpers):
        self.kernels, self.helpers = kernels, helpers

    def find_spec(self, name, path, target=None):
        package = name.partition(".")[0]
        is_inside = package == self.kernels.partition(".")[0]
        if not (is_inside or DEPENDENCIES.fullmatch(package)):
            return None
        if not (is_inside and (spec := PathFinder.find_spec(name, path))):
            return ModuleSpec(name, self, is_package=True)  # A dependency, or a native module.
        if spec.origin and not self._is_needed(name, Path(spec.origin)):
            spec.loader = self
        return spec

    def _is_needed(self, name, file):
        if name == self.kernels or re.search(self.helpers, file.relative_to(SOURCES).as_posix()):
            return True
        is_a_neighbour = name.split(".")[:3] == self.kernels.split(".")[:3]
        # An __init__.py would import all that lies below it.
        return (is_a_neighbour and file.stem != "__init__") or USES_THE_DSL.search(file.read_text())

    def exec_module(self, module):
        folders = [Path(folder) for folder in vars(module).get("__path__", ())]

        def submodule_or_stub(name):
            if name.startswith("__"):
                raise AttributeError(name)
            if any((folder / name).is_dir() or (folder / f"{name}.py").exists() for folder in folders):
                return importlib.import_module(f"{module.__name__}.{name}")
            return _Stub()

        module.__getattr__ = submodule_or_stub


class _Stub:
    """Stands for any value, class, type or decorator. Unlike a mock, it leaves a decorated function as it is."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args, **kwargs):
        decorates = len(args) == 1 and not kwargs and isinstance(args[0], FunctionType | type)
        return args[0] if decorates else self

    def __mro_entries__(self, bases):
        return (type("StubBase", (), {"__init_subclass__": lambda *_, **__: None}),)

    def __getitem__(self, key):
        return self

    __or__ = __ror__ = __getitem__

    def __ge__(self, version):
        return True

    def __iter__(self):
        return iter(())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False
