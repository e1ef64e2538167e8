"""The objects that the steps of an export pass along."""

from typing import Any


class PendingExport:
    """A header and an object, or an object alone, which has no folder and no name."""

    def __init__(self, compiled: Any, prefix: str, folder: Any = None, name: Any = None) -> None:
        self.compiled, self.prefix, self.folder, self.name = compiled, prefix, folder, name


class Clone:
    """The copy of a compiled module that becomes the object."""

    def __init__(self, source: Any, prefix: str, options: dict[str, Any]) -> None:
        self.source, self.prefix, self.options = source, prefix, options
        self.module: Any = None

    @property
    def is_for_tvm_ffi(self) -> bool:
        """Only that path keeps a symbol's name, its entry's."""
        return any(name.startswith("__tvm_ffi_") for name in self.options.get("preserve_symbols") or ())


class Load:
    """A file on its way into the DSL's `ExternalBinaryModule`."""

    def __init__(self, module: Any, path: Any, is_for_tvm_ffi: bool = False) -> None:
        self.module, self.path, self.is_for_tvm_ffi = module, path, is_for_tvm_ffi
