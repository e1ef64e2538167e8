"""Cures faults of NVIDIA's CuTe DSL as `cutlass` is imported.

A .pth file imports this in every Python process, so it imports `os` and `sys` alone.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec

__all__ = ["install"]


class _Finder:
    def find_spec(self, name: str, path: "Sequence[str] | None" = None, target: object = None) -> "ModuleSpec | None":
        if not name.startswith("cutlass."):
            return None
        from .hook import find_spec

        return find_spec(name)


_FINDER = _Finder()


def _switched_off() -> bool:
    return os.environ.get("CUTLASS_DSL_FIXED", "").strip("\"' \t\r\n").lower() in ("0", "off", "no", "false")


def _activate() -> None:
    if not (_switched_off() or _FINDER in sys.meta_path or "cutlass" in sys.modules):
        sys.meta_path.insert(0, _FINDER)


def install() -> None:
    """Turn the fixes on where no .pth file runs, as under `pip install --target`. Call it before `import cutlass`."""
    if "cutlass" in sys.modules and not (_FINDER in sys.meta_path or _switched_off()):
        raise RuntimeError(
            "cutlass was imported before cutlass_dsl_fixed.install(), too late for the fixes. "
            "Call install() first, above every import of cutlass or of a library that uses it."
        )
    from ._fixes.installation import packages_folder

    # NVIDIA's own .pth file has not run either.
    folder = packages_folder()
    if folder and folder not in sys.path:
        sys.path.insert(0, folder)
    _activate()


def __getattr__(name: str) -> str:
    if name == "__version__":
        from ._fixes import __version__

        return __version__
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
