"""From Python kernels to one C library for several GPUs. See docs/exporting.md."""

from .builder import build
from .errors import BuildError
from .running.capturing import capture
from .running.spec import export

__all__ = ["BuildError", "build", "capture", "export"]
