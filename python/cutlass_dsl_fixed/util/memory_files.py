"""Files that exist only in memory."""

import ctypes
import os
from typing import BinaryIO

_MFD_CLOEXEC = 1


def memory_file(name: str) -> BinaryIO:
    # Python builds for old systems, such as conda's, have no os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return open(descriptor, "rb")
