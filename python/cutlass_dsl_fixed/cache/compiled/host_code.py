"""The machine code of the host function, so that a hit builds no JIT engine."""

import contextlib
import ctypes
import functools
import os
import re
import resource
from collections.abc import Callable
from typing import Any

from ...ir import host_ir
from ...upstream import signal_handlers
from ...util.memory_files import memory_file
from ..digests import digest_of
from ..store.directory import HOST
from ..store.entries import Entries
from .key import compiler_digest
from .lazy_module import LazyModule
from .modules import is_tvm_ffi_hook

Make = Callable[[Any], Any]  # The DSL's own way from a module to its host code.

_CPU_FIELD = re.compile(rb"^(?:vendor_id|cpu family|model|stepping|flags|Features|CPU \w+)\s*:.*", re.MULTILINE)
_AT_HWCAP = 16


@functools.cache
def host_cpu() -> bytes:
    """Under an emulator /proc describes the real CPU, so the features that the C library found count too."""
    with open("/proc/cpuinfo", "rb", buffering=0) as file:
        fields = _CPU_FIELD.findall(file.read(8192).partition(b"\n\n")[0])
    library = ctypes.CDLL(None)
    features = [library.getauxval(_AT_HWCAP)]
    if leaf := getattr(library, "__x86_get_cpuid_feature_leaf", None):  # See <sys/platform/x86.h>.
        leaf.restype = ctypes.POINTER(ctypes.c_uint * 8)
        features += [leaf(number).contents[4:] for number in range(8)]
    return repr((os.uname().machine, fields, features)).encode()


class HostCode:
    """Finds the host code of one compile in the cache, or stores what the DSL makes."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self.lazy: LazyModule | None = None  # It stands for the module that the DSL hands in, which is then empty.
        self.was_missing = False
        self.found: bytes | None = None  # The stored code that serves this compile.
        self._engines_to_store: list[tuple[str, Any]] = []

    def engine(self, compiler: Any, module: Any, opt_level: int, libraries: Any, build: Make, *, is_new: bool) -> Any:
        """In place of the JIT engine that `build` would make. is_new: the passes have just made the module."""
        if getattr(compiler, "_jit_engine_factory", None):  # That goes through `object_file`.
            return build(module)
        if is_tvm_ffi_hook(compiler._post_compile_hook):
            # The DSL drops this engine for one that goes through `object_file`. It serves only to explain a failure.
            from .symbol_check import is_sure_to_link

            if is_new and not is_sure_to_link(module):
                return build(module)
            return StoredEngine(None, self._later(build, module))
        key, code = self._look_up(module, opt_level)
        if code:
            with self._entries.may_fail():
                from cutlass._mlir._mlir_libs._cutlass_ir._execution_engine import BinaryExecutionEngine

                with contextlib.suppress(RuntimeError):  # The engine's way to refuse an object.
                    loaded, self.found = BinaryExecutionEngine(code, list(libraries), True), code
                    return StoredEngine(loaded, self._later(build, module))
        engine = self._later(build, module)()
        if key:
            self.was_missing = True
            self._engines_to_store.append((key, engine))  # It has no code until the DSL looks up a function.
        return engine

    def object_file(self, module: Any, options: dict[str, Any], export: Make) -> bytes:
        """In place of the one that `export` would make."""
        key, code = self._look_up(module, options)
        if code and code.startswith(b"\x7fELF"):
            self.found = code
            return code
        made: bytes = self._later(export, module)()
        if key:
            self.was_missing = True
            self._store(key, made)
        return made

    def _later(self, make: Make, module: Any) -> Callable[[], Any]:
        lazy = self.lazy
        return (lambda: make(lazy.parsed())) if lazy else functools.partial(make, module)

    def store_the_code_of_new_engines(self) -> None:
        for key, engine in self._engines_to_store:
            with self._entries.may_fail():
                self._store(key, code_of(engine))

    def _look_up(self, module: Any, options: object) -> tuple[str | None, bytes | None]:
        """options: all else that the DSL makes the code from, such as its optimisation level."""
        with self._entries.may_fail():
            bytecode = self.lazy.bytecode if self.lazy else host_ir.bytecode(module)
            key = digest_of([bytecode, compiler_digest(), host_cpu(), repr(options).encode()])
            return key, self._entries.get(key, HOST)
        return None, None

    def _store(self, key: str, code: bytes) -> None:
        if code:
            self._entries.put(key, code, HOST)


def code_of(engine: Any) -> bytes:
    """The object file that a JIT engine has made. Empty under `ulimit -f`."""
    # The limit holds for a file in memory too, and LLVM ends the process when a write fails.
    if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
        return b""
    with memory_file("host-code") as file, signal_handlers.handlers_restored():
        engine.dump_to_object_file(f"/proc/self/fd/{file.fileno()}")
        return file.read()


class StoredEngine:
    """Finds functions in stored code as an ExecutionEngine does in its own. For all else it builds a real one."""

    def __init__(self, loaded: Any, build: Callable[[], Any]) -> None:
        self._loaded = loaded  # Never dropped: the addresses that it gave out point into its memory.
        self._uses_the_real_one = loaded is None
        self._real = functools.cache(build)

    def raw_lookup(self, name: str) -> Any:
        if self._uses_the_real_one:
            return self._real().raw_lookup(name)
        try:
            return self._loaded.lookup(f"_mlir_{name}")
        except RuntimeError:
            return 0

    def lookup(self, name: str) -> Any:
        if self._loaded is None:
            return None
        if address := self.raw_lookup(f"_mlir_ciface_{name}"):
            return ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)
        function = self._real().lookup(name)  # It explains a failure as a compile does.
        self._uses_the_real_one = True  # Functions that share globals must come from one engine.
        return function

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._real(), name)
