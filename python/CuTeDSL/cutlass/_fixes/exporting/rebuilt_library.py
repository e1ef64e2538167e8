"""load_module on a library that was rebuilt at the same path runs the old code.

Under the same name, the dynamic loader answers with the library that it already holds, so that load is refused. Under
another name, the new library's calls to its own functions would reach the old one's, which the DSL made global. So an
export binds those calls within the object.
"""

import contextlib
import functools
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cutlass_dsl_fixed.ir import host_ir
from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.dsl_errors import user_error
from cutlass_dsl_fixed.upstream.exports import Clone, Load
from cutlass_dsl_fixed.util.elf import LIBRARY, Elf, UnloadableError
from cutlass_dsl_fixed.util.shared_libraries import located

CHANGES_RESULTS = True

_held: dict[str, int] = {}  # The checksum of each library that was loaded, under its path and its real path.


@step(targets.CLONE)
def bind_calls_within_the_object(clone: Clone) -> None:
    from cutlass._mlir import ir

    for function in host_ir.functions(clone.module).values():
        if len(function.regions[0].blocks):
            function.attributes["dso_local"] = ir.UnitAttr.get(clone.module.context)


@wraps("cutlass.runtime:load_module")
def refuse_a_changed_library(file_path: Any, *args: Any, original: Original, **kwargs: Any) -> Any:
    """Here too, since PyTorch replaces the module's `__init__`."""
    with _unless_changed(file_path) as path:
        return original(path, *args, **kwargs)


@step(targets.LOAD)
def refuse_to_open_a_changed_library(load: Load) -> Iterator[None]:
    with _unless_changed(load.path) as load.path:
        yield


@contextlib.contextmanager
def _unless_changed(name: Any) -> Iterator[Any]:
    """Round a load. Gives the name to load it by."""
    path = located(name)
    try:
        is_library = Elf(path).kind == LIBRARY
    except UnloadableError:
        is_library = False
    if not is_library:
        yield name
        return
    status, real_path = os.stat(path), os.path.realpath(path)
    now = dict.fromkeys([os.path.abspath(path), real_path], _checksum(real_path, (status.st_ino, status.st_ctime_ns)))
    as_deleted = os.fsencode(f" {real_path} (deleted)\n")
    is_held_by_another = real_path not in _held and as_deleted in Path("/proc/self/maps").read_bytes()
    if is_held_by_another or any(_held.get(each, checksum) != checksum for each, checksum in now.items()):
        raise user_error(
            f"Cannot load {path}: it has changed, and this process holds the old one, which cannot be unloaded. "
            "Restart Python, or load the object file, which is read anew each time."
        )
    yield path  # The loader would take "./k.so" for the one that it has from another folder.
    _held.update(now)


@functools.cache
def _checksum(path: str, version: object) -> int:
    return zlib.crc32(Path(path).read_bytes())
