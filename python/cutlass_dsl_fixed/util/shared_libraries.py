"""The file that a name given to the loader stands for."""

import contextlib
import ctypes
import os
from typing import Any


def located(name: Any) -> str:
    """An absolute path. A bare name is a file in the working folder, or else a library on the loader's search path."""
    path = os.fsdecode(name)
    if os.sep not in path and ".so" in path and not os.path.lexists(path):
        with contextlib.suppress(OSError):
            link_map = ctypes.POINTER(ctypes.c_char_p)()
            handle = ctypes.c_void_p(ctypes.CDLL(path)._handle)
            ctypes.CDLL("libdl.so.2").dlinfo(handle, 2, ctypes.byref(link_map))  # 2 is RTLD_DI_LINKMAP.
            path = os.fsdecode(link_map[1])  # Its second word is the file's name.
    return os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
