"""The ways from a compiled function to a launch, and what stands in for each."""

import contextlib
import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from .stand_ins import StandIn, always, are_in_place

_SUCCESS = 0  # CUDA's status, which a call without TVM-FFI returns.


def stand_ins() -> list[StandIn]:
    from cutlass.base_dsl.dsl import BaseDSL
    from cutlass.base_dsl.export.external_binary_module import ExternalBinaryModule
    from cutlass.base_dsl.jit_executor import JitCompiledFunction, JitExecutor

    found = [StandIn(BaseDSL, "generate_mlir_function_types", _accept_fake_arguments)]
    for_tvm_ffi: list[type] = []
    with contextlib.suppress(ImportError):  # TVM-FFI is optional, and the DSL imports this only as it needs it.
        provider = importlib.import_module("cutlass.cutlass_dsl.tvm_ffi_provider")
        for_tvm_ffi += _with_subclasses(provider.TVMFFIJitCompiledFunctionBase)
        found.append(StandIn(ExternalBinaryModule, "__getattr__", _load))
        found.append(StandIn(_loaded_function_class(), "__call__", always(None)))
    for kind in {*_with_subclasses(JitCompiledFunction), *_with_subclasses(JitExecutor)}:
        nothing = always(None if kind in for_tvm_ffi else _SUCCESS)
        # With TVM-FFI, a class may inherit `__call__` from a native one, which cannot be changed.
        if "__call__" in vars(kind) or kind in for_tvm_ffi:
            found.append(StandIn(kind, "__call__", nothing))
        if "run_compiled_program" in vars(kind):
            found.append(StandIn(kind, "run_compiled_program", nothing))
        if "to" in vars(kind) and kind not in for_tvm_ffi:
            found.append(StandIn(kind, "to", LateExecutor))
    return found


def _with_subclasses(kind: Any) -> Iterator[type]:
    yield kind
    for each in kind.__subclasses__():
        yield from _with_subclasses(each)


def _accept_fake_arguments(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A call of a `@cute.jit` function then takes what `cute.compile` does: arguments with a type and no value."""
    call = inspect.signature(original).bind(*args, **kwargs)
    call.arguments["compile_only"] = True
    return original(*call.args, **call.kwargs)


class LateExecutor:
    """What `compiled.to(device)` gives. The real executor loads the kernels onto a GPU, so it waits for its use."""

    def __init__(self, to: Callable[..., Any], compiled: Any, /, *args: Any, **kwargs: Any) -> None:
        self._compiled = compiled
        self._real = functools.cache(functools.partial(to, compiled, *args, **kwargs))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _SUCCESS if are_in_place() else self._real()(*args, **kwargs)

    def generate_execution_args(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._compiled.generate_execution_args(*args, **kwargs)

    def run_compiled_program(self, exe_args: Any) -> Any:
        return _SUCCESS if are_in_place() else self._real().run_compiled_program(exe_args)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # As copy and pickle ask of an empty instance.
            raise AttributeError(name)
        return getattr(self._real(), name)


@functools.cache
def _loaded_function_class() -> Any:
    import tvm_ffi

    return type("Function", (tvm_ffi.Function,), {"__module__": __name__})


def _load(original: Callable[..., Any], module: Any, name: str) -> Any:
    """A library's own cache gets a bare `tvm_ffi.Function`. One of our subclass can have a stand-in for its call."""
    function, kind = original(module, name), _loaded_function_class()
    if type(function) is not kind.__base__:
        return function
    loaded = kind.__new__(kind)
    loaded.__move_handle_from__(function)
    return loaded
