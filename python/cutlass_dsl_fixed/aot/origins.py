"""Where a file or a frame comes from: the user's code, an installed package, Python, the DSL or this package."""

import os
from types import FrameType

_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")


def _is_in_a_package_folder(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_installed(path: str) -> bool:
    return _is_in_a_package_folder(path) or path.startswith(_STANDARD_LIBRARY)


def is_standard_library(path: str) -> bool:
    return path.startswith((_STANDARD_LIBRARY, "<frozen ")) and not _is_in_a_package_folder(path)


def is_internal(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("cutlass", "cutlass_dsl_fixed") or is_standard_library(frame.f_code.co_filename)
