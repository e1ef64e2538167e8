"""Host code for a copy: taken from the original where it has some, and otherwise made from its module."""

import contextlib
import sys
from typing import Any

from cutlass_dsl_fixed.cache.compiled.host_code import StoredEngine, code_of
from cutlass_dsl_fixed.cache.compiled.lazy_module import LazyModule
from cutlass_dsl_fixed.upstream import targets

from .origin import HOST_CODE, Origin


def is_for_tvm_ffi(kind: type) -> bool:
    provider = sys.modules.get(targets.TVM_FFI_PROVIDER)
    return bool(provider and issubclass(kind, provider.TVMFFIJitCompiledFunctionBase))


def libraries_for(origin: Origin) -> list[str]:
    """The DSL's own are this process's, which may lie elsewhere than the sender's."""
    from cutlass.cutlass_dsl import CuTeDSL

    return [*CuTeDSL._get_dsl().get_shared_libs(), *origin.extra_libraries]


def host_code_of(compiled: Any, origin: Origin) -> bytes | None:
    """None for a function that is only for export. Empty if the receiver must make the code."""
    if code := vars(compiled).get(HOST_CODE):
        return code
    if compiled.engine is not None:
        is_jit = not (is_for_tvm_ffi(type(compiled)) or isinstance(compiled.engine, StoredEngine))
        return code_of(compiled.engine) if is_jit else b""
    if not origin.wants_an_engine or compiled.host_target.value:
        return None
    # The receiver may have the GPU that this machine lacks. Here the work is spread over the workers.
    with contextlib.suppress(RuntimeError):  # As when the host code calls a function that only its exports will find.
        if is_for_tvm_ffi(type(compiled)):
            return tvm_ffi_object(compiled.ir_module)
        engine = _jit_engine(compiled.ir_module, libraries_for(origin))
        engine.lookup(compiled.function_name)  # It has no code until then.
        return code_of(engine)
    return None


def tvm_ffi_object(module: Any) -> bytes:
    from cutlass._mlir._mlir_libs._cutlass_ir import _aot_support

    return _aot_support.export_module_to_bytes(module, format="o", opt_level=3, enable_pic=True)


def engine_for(code: bytes, module: LazyModule, libraries: list[str]) -> Any:
    """Of a function without TVM-FFI."""
    from cutlass._mlir._mlir_libs._cutlass_ir._execution_engine import BinaryExecutionEngine

    def build() -> Any:
        return _jit_engine(module.parsed(), libraries)

    return StoredEngine(BinaryExecutionEngine(code, libraries, True), build) if code else build()


def _jit_engine(module: Any, libraries: list[str]) -> Any:
    from cutlass._mlir.execution_engine import ExecutionEngine

    return ExecutionEngine(module, opt_level=2, shared_libs=libraries)
