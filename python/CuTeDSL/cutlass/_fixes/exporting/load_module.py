"""load_module refuses a Path, a bare file name and libk.so.1, and crashes or misleads on another CPU's object, a
truncated file or a mistyped name.

The DSL takes the kind of file from its suffix, and checks neither the file nor a look-up. This checks the file before
the loader gets it, and says why a function cannot be had.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.cabi.c_names import c_name
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.exports import Load
from cutlass_dsl_fixed.util.elf import LIBRARY, Elf, UnloadableError
from cutlass_dsl_fixed.util.shared_libraries import located

_TVM_FFI_PREFIX = "__tvm_ffi_"
_PLAIN_SUFFIX = "_args_spec"


class _TypedPath(str):
    """The DSL tells a library from an object by asking for the suffix. This answers from the file's header."""

    is_library = False

    def endswith(self, suffix: Any, *args: Any) -> bool:
        return self.is_library if suffix == ".so" else super().endswith(suffix, *args)


@step(targets.LOAD)
def check_the_file_before_loading(load: Load) -> Iterator[None]:
    path = located(load.path)
    try:
        file = Elf(path)
        defined, needed = file.symbols(defined=True), file.symbols(defined=False)
    except UnloadableError as error:
        raise user_error(f"Cannot load {path}: it {error}. Check the path, or export it again.") from None
    if load.is_for_tvm_ffi:
        import tvm_ffi  # noqa: F401  Loads the library that the file needs.
    load.path = typed = _TypedPath(path)
    typed.is_library = file.kind == LIBRARY
    load.module._loaded_file = typed, defined, needed
    try:
        yield
    except RuntimeError as error:
        raise user_error(f"Cannot load {path}: {_obstacle(typed, needed) or error}") from error


def _obstacle(path: _TypedPath, needed: list[str]) -> str | None:
    if path.is_library:
        try:
            ctypes.CDLL(path)
        except OSError as error:
            return f"{error}. Link it against what it needs, or add that to CUTE_DSL_LIBS."
        return None
    process = ctypes.CDLL(None)
    missing = [name for name in needed if name != "_GLOBAL_OFFSET_TABLE_" and not hasattr(process, name)]
    if not missing:
        return None
    return f"no loaded library defines {', '.join(missing)}. Add the one that does to CUTE_DSL_LIBS."


@wraps("cutlass.base_dsl.export.external_binary_module:ExternalBinaryModule.__getattr__")
def say_why_a_function_is_missing(self: Any, function_prefix: str, *, original: Original) -> Any:
    if "engine" not in vars(self):
        raise AttributeError(function_prefix)  # As copy and pickle ask of an empty instance.
    if "_loaded_file" not in vars(self):  # PyTorch has an __init__ of its own.
        return original(self, function_prefix)
    path, defined, needed = self._loaded_file
    plain = [name.removesuffix(_PLAIN_SUFFIX) for name in defined if name.endswith(_PLAIN_SUFFIX)]
    packed = [name.removeprefix(_TVM_FFI_PREFIX) for name in defined if name.startswith(_TVM_FFI_PREFIX)]
    offered, of_the_other_kind = (packed, plain) if self.enable_tvm_ffi else (plain, packed)
    # The name in the C header serves too.
    name = next((each for each in offered if c_name(each) == function_prefix), function_prefix)
    name = function_prefix if function_prefix in offered else name

    # A failed lookup gives a null pointer, which would crash the first TVM-FFI call.
    if _resolves(self.engine, _TVM_FFI_PREFIX + name if self.enable_tvm_ffi else name + _PLAIN_SUFFIX):
        return original(self, name)
    if name in offered:
        reason = _obstacle(path, needed) or "the loader could not link it."
    elif name in of_the_other_kind:
        reason = f"it was exported the other way. Load it with enable_tvm_ffi={not self.enable_tvm_ffi}."
    else:
        reason = f"not found in the module, which has: {', '.join(sorted(offered)) or 'no exported function'}."
    raise user_error(f"Cannot load function {name!r} from {path}: {reason}")


def _resolves(engine: Any, symbol: str) -> bool:
    try:
        return bool(engine.lookup(symbol))
    except RuntimeError:
        return False
