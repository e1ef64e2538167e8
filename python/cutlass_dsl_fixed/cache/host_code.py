"""The machine code of the host function, so that a hit builds no JIT engine."""

import contextlib
import ctypes
import functools
import os
import re
from collections.abc import Callable
from typing import Any

from .._fixes.support import host_ir
from .attempt import Attempt
from .key import compiler_digest, digest_of
from .modules import is_tvm_ffi_hook
from .store import HOST

_CPU_FIELD = re.compile(rb"^(?:vendor_id|cpu family|model|stepping|flags|Features|CPU \w+)\s*:.*", re.MULTILINE)
_AT_HWCAP = 16
_NONE_YET = "no host code for this CPU"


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


def _key(module: Any, way: object, attempt: Attempt) -> str | None:
    with attempt.may_fail():
        return digest_of([host_ir.bytecode(module), compiler_digest(), host_cpu(), repr(way).encode()])
    return None


def engine_for(compiler: Any, module: Any, way: int, libraries: Any, build: Callable[[], Any], attempt: Attempt) -> Any:
    """In place of the engine that `build` would make."""
    if getattr(compiler, "_jit_engine_factory", None):
        return build()  # That goes through `object_for`.
    if is_tvm_ffi_hook(compiler._post_compile_hook):
        # The DSL drops this engine for one that goes through `object_for`. It serves only to explain a failure.
        return build() if attempt.word == "miss" else StoredEngine(None, build)
    if not (key := _key(module, way, attempt)):
        return build()
    if loaded := _loaded(attempt.get(key, HOST), libraries, attempt):
        return StoredEngine(loaded, build)
    engine = build()
    attempt.reasons += [_NONE_YET] * (attempt.word != "miss")
    # The engine makes its code on the first look-up.
    attempt.on_success.append(lambda _: _keep_the_code(engine, key, attempt))
    return engine


def _loaded(code: bytes | None, libraries: Any, attempt: Attempt) -> Any:
    with attempt.may_fail(), contextlib.suppress(RuntimeError):  # The engine's way to refuse an object.
        from cutlass._mlir._mlir_libs._cutlass_ir._execution_engine import BinaryExecutionEngine

        return BinaryExecutionEngine(code, list(libraries), True) if code else None
    return None


def _keep_the_code(engine: Any, key: str, attempt: Attempt) -> None:
    # Python builds for old systems, such as conda's, have no os.memfd_create.
    with open(ctypes.CDLL(None).memfd_create(b"host-code", 1), "rb") as file:  # 1 is MFD_CLOEXEC.
        engine.dump_to_object_file(f"/proc/self/fd/{file.fileno()}")
        if code := file.read():
            attempt.put(key, code, HOST)


def object_for(module: Any, export: Callable[..., bytes], options: dict[str, Any], attempt: Attempt) -> bytes:
    if not (key := _key(module, options, attempt)):
        return export(module, **options)
    code = attempt.get(key, HOST)
    # The DSL loads it later, when a refusal would fail the compile.
    if not (code and _loaded(code, (), attempt)):
        code = export(module, **options)
        attempt.reasons += [_NONE_YET] * (attempt.word != "miss")
        attempt.put(key, code, HOST)
    return code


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
