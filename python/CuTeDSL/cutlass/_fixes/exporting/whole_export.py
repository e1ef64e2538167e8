"""A failed export leaves a new header beside an old or missing object, and a full temporary directory ends the process.
A wrong path is called a bug in the DSL.

The DSL writes the files in place, one before the other is built. With this fix, an export either replaces its files or
leaves them as they were.
"""

import functools
import os
import shutil
from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.exports import ExportRequest
from cutlass_dsl_fixed.util.memory_files import memory_file
from cutlass_dsl_fixed.util.overrides import AttributeOverride
from cutlass_dsl_fixed.util.whole_files import replacing

_NEW = "new"


@step(targets.EXPORT)
def replace_header_and_object_together(export: ExportRequest) -> Iterator[None]:
    """The plain path: a header and an object."""
    name = os.fspath(export.name)
    stem = os.path.join(export.folder, name)
    try:
        with replacing({f"{_NEW}.h": f"{stem}.h", f"{_NEW}.o": f"{stem}.o"}) as folder:
            export.folder, export.name, export.prefix = folder, _NEW, export.prefix or name
            yield
    except Exception as error:
        if not (cause := _system_error(error)):
            raise
        raise user_error(f"Cannot export {stem}.h and {stem}.o: {_explained(cause, stem)}") from cause


@wraps("cutlass.cutlass_dsl.tvm_ffi_provider:TVMFFIJitCompiledFunctionBase.export_to_c")
def replace_the_object_whole(self: Any, object_file_path: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    """The TVM-FFI path, whose callers expect an OSError."""
    path = os.fspath(object_file_path)
    name = os.path.basename(path)  # Its suffix picks the format.
    try:
        with replacing({name: path}) as folder:
            original(self, os.path.join(folder, name), *args, **kwargs)
    except OSError as error:
        raise OSError(error.errno, _explained(error, path), path) from None


def _system_error(error: BaseException | None) -> OSError | None:
    return error if error is None or isinstance(error, OSError) else _system_error(error.__cause__)


def _explained(error: OSError, path: str) -> str:
    folder = os.path.dirname(path) or os.curdir
    if not os.path.isdir(folder):
        return f"{error.strerror}. {folder} is not a directory: create it, or name another"
    place = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror}{place}. The files that were there are unchanged"


@step(targets.DUMP)
def raise_on_a_full_temp_folder(export: ExportRequest) -> Iterator[None]:
    """LLVM ends the process when it cannot write, so it writes to memory and Python writes the temporary file."""
    if provider := export.compiled.export_provider:
        engine = provider.mlirExecutionEngine
        engine = AttributeOverride(engine, dump_object_file_pic=functools.partial(_dump_through_memory, engine))
        provider = AttributeOverride(provider, mlirExecutionEngine=engine)
        export.compiled = AttributeOverride(export.compiled, export_provider=provider)
    try:
        yield
    except Exception as error:
        if not (cause := _system_error(error)):
            raise
        raise user_error(f"Cannot write a temporary object file: {cause}. Set TMPDIR to another directory.") from cause


def _dump_through_memory(engine: Any, module: Any, path: str, *args: Any, **kwargs: Any) -> None:
    with memory_file("object") as memory:
        engine.dump_object_file_pic(module, f"/proc/self/fd/{memory.fileno()}", *args, **kwargs)
        try:
            with open(path, "wb") as file:
                shutil.copyfileobj(memory, file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
