"""A worker process cannot return what `cute.compile` gave it, so a pool cannot compile on every core.

A compiled function holds an MLIR module, a JIT engine and locks. This pickles the module as bytecode and the host's
machine code as an object file, from which the DSL's own constructor builds a copy. A compile only takes a few notes.
"""

import functools
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from cutlass_dsl_fixed.overlay import Original, on_import, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.stages import ModuleCompile
from cutlass_dsl_fixed.util.overrides import AttributeOverride

from .origin import HOST_CODE, ORIGIN, WRAPPER_OPTIONS, Origin, ReadyObject, objects_made

IS_ESSENTIAL = True


@on_import("cutlass.base_dsl.jit_executor")
def make_compiled_functions_pickle(module: ModuleType) -> Iterator[None]:
    yield
    vars(module)["JitCompiledFunction"].__reduce_ex__ = _reduce


def _reduce(compiled: Any, protocol: int) -> Any:
    if sys._getframe(1).f_globals.get("__name__") == "copy":  # It asks this method too, and must get stock's answer.
        return object.__reduce_ex__(compiled, protocol)
    from .dumping import reduce

    return reduce(compiled)


@step(targets.COMPILE_MODULE)
def note_what_a_copy_needs(compilation: Compilation, stage: ModuleCompile) -> Iterator[None]:
    origin = Origin(
        arch=str(stage.dsl.compile_options.gpu_arch or stage.dsl.envar.arch),
        extra_libraries=tuple(stage.options.get("extra_link_libs", ())),
        wants_an_engine=not compilation.keywords.get("no_jit_engine"),
    )
    made: list[bytes] = []
    token = objects_made.set(made)
    try:
        yield
    finally:
        objects_made.reset(token)
    if own := getattr(stage.compiled, "__dict__", None):
        own[ORIGIN] = origin
        own[HOST_CODE] = made[-1] if made else compilation.cache and compilation.cache.host_code.found


@on_import(targets.TVM_FFI_PROVIDER)
def keep_the_objects_of_tvm_ffi(module: ModuleType) -> Iterator[None]:
    """Its provider makes them with a native function, and its engines do not give them back."""
    yield
    native = vars(module)["_aot_support"]
    vars(module)["_aot_support"] = AttributeOverride(native, export_module_to_bytes=functools.partial(_export, native))


def _export(native: Any, module: Any, /, *args: Any, **options: Any) -> Any:
    if isinstance(module, ReadyObject):
        return module.code
    code = native.export_module_to_bytes(module, *args, **options)
    if (made := objects_made.get()) is not None:
        made.append(code)
    return code


@wraps(f"{targets.TVM_FFI_PROVIDER}:TVMFFIJitCompiledFunctionWithKwargs.__init__")
def keep_the_wrappers_options(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    """They say how keywords, defaults and dataclasses are passed, and the constructor drops them."""
    original(self, *args, **kwargs)
    names = ("kwargs_wrapper_spec", "map_dataclass_to_tuple")
    vars(self)[WRAPPER_OPTIONS] = {name: kwargs[name] for name in names if name in kwargs}
