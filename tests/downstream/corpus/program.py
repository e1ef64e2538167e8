"""What the corpus is made of."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Program:
    """`run()` reaches one compile or several. It needs a process of its own, after `imaginary_gpu.install(arch)`."""

    name: str
    arch: str
    library: str | None  # A module worth importing once for all the programs that share it.
    run: Callable[[], object]
    load: Callable[[], object] | None = None  # Comes first, and imports the kernels of a library that is not installed.


class Library(list):
    """The programs of one package."""

    def __init__(self, prefix, package):
        self.prefix, self.package = prefix, package

    def add(self, name, sm, run, load=None):
        arch = f"sm_{sm}a" if sm >= 90 else f"sm_{sm}"
        self.append(Program(f"{self.prefix}-{name}-sm{sm}", arch, self.package, run, load))

    def call(self, name, sm, path, /, *args, **kwargs):
        """Add a call of `module:function`, where the module lies in the package."""
        self.add(name, sm, lambda: self.find(path)(*args, **kwargs))

    def find(self, path):
        module, _, attributes = path.partition(":")
        found = importlib.import_module(f"{self.package}.{module}")
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
        return found


def zeros(*shape, dtype=torch.bfloat16):
    return torch.zeros(shape, dtype=dtype)
