"""Whether a new TVM-FFI function's host code will link.

Up to 4.8.1 the DSL makes that code twice: for a JIT engine, whose only use is to explain a missing symbol, and as an
object file, which is what runs. The object tells whether there is anything to explain.
"""

import ctypes
import os
import sys
from typing import Any

from ...upstream.targets import TVM_FFI_PROVIDER
from ...util.elf import Elf
from ...util.memory_files import memory_file


def is_sure_to_link(module: Any) -> bool:
    from cutlass.base_dsl.env_manager import get_prefix_dsl_libs

    try:
        # The DSL is about to ask for the same object, and will find it in the cache.
        native = sys.modules[TVM_FFI_PROVIDER]._aot_support
        code = native.export_module_to_bytes(module, format="o", opt_level=3, enable_pic=True)
        with memory_file("host-code") as file:
            os.write(file.fileno(), code)
            needed = Elf(f"/proc/self/fd/{file.fileno()}").symbols(defined=False)
        paths = filter(None, (get_prefix_dsl_libs("CUTE_DSL") or "").split(os.pathsep))
        libraries = [ctypes.CDLL(None), *map(ctypes.CDLL, paths)]
    except Exception:  # The engine will say what is wrong.
        return False
    return all(name == "_GLOBAL_OFFSET_TABLE_" or any(hasattr(each, name) for each in libraries) for name in needed)
