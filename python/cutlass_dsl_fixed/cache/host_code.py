"""The machine code of the host function, so that a hit builds no JIT engine."""

import contextlib
import ctypes
import functools
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..dsl import host_ir, signals
from ..util.memory_files import memory_file
from .entries import Entries
from .key import compiler_digest, digest_of
from .store import HOST

_CPU_FIELD = re.compile(rb"^(?:vendor_id|cpu family|model|stepping|flags|Features|CPU \w+)\s*:.*", re.MULTILINE)
_AT_HWCAP = 16


@functools.cache
def host_cpu() -> bytes:
    """Under an emulator /proc describes the real CPU, so the features that the C library found count too."""
    with open("/proc/cpuinfo", "rb", buffering=0) as file:
        fields = _CPU_FIELD.findall(file.read(8192).partition(b"\n\n")[0])
    library = ctypes.CDLL(None)
    features = [library.getauxval(_AT_HWCAP)]
    if leaf := getattr(library, "__x86_get_cpu_feature_leaf", None):  # See <sys/platform/x86.h>.
        leaf.restype = ctypes.POINTER(ctypes.c_uint * 8)
        features += [leaf(number).contents[4:] for number in range(8)]
    return repr((os.uname().machine, fields, features)).encode()


class HostCode(NamedTuple):
    key: str | None = None  # None if it could not be made.
    code: bytes | None = None  # An object file.
    loaded: Any = None  # An engine that has accepted that file.


def look_up(entries: Entries, module: Any, options: object, libraries: Any = ()) -> HostCode:
    """module: or its bytecode. options: all else that the DSL makes the code from, such as its optimisation level."""
    key = code = loaded = None
    with entries.may_fail():
        if code := entries.get(key := _key_of(module, options), HOST):
            from cutlass._mlir._mlir_libs._cutlass_ir._execution_engine import BinaryExecutionEngine

            with contextlib.suppress(RuntimeError):  # The engine's way to refuse an object.
                loaded = BinaryExecutionEngine(code, list(libraries), True)
    return HostCode(key, code, loaded)


def look_up_the_object(entries: Entries, module: Any, options: object) -> HostCode:
    """As `look_up`, for a caller that loads the object itself."""
    key = code = None
    with entries.may_fail():
        code = entries.get(key := _key_of(module, options), HOST)
    return HostCode(key, code if code and code.startswith(b"\x7fELF") else None)


def _key_of(module: Any, options: object) -> str:
    bytecode = module if isinstance(module, bytes) else host_ir.bytecode(module)
    return digest_of([bytecode, compiler_digest(), host_cpu(), repr(options).encode()])


def store(entries: Entries, key: str, code: bytes) -> None:
    if code:
        entries.put(key, code, HOST)


def code_of(engine: Any) -> bytes:
    """The object file that a JIT engine has made."""
    with memory_file("host-code") as file, signals.handlers_restored():
        engine.dump_to_object_file(f"/proc/self/fd/{file.fileno()}")
        return file.read()


class StoredEngine:
    """Finds functions in stored code as an ExecutionEngine does in its own. For all else it builds a real one."""

    def __init__(self, loaded: Any, build: Callable[[], Any]) -> None:
        self._loaded = loaded
        self._real = functools.cache(build)

    def raw_lookup(self, name: str) -> Any:
        if self._loaded is None:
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
        self._loaded = None
        return self._real().lookup(name)  # It explains the failure as a compile does.

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._real(), name)
