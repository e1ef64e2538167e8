"""The error for a call of a function whose GPU is not in this machine."""

from ..settings import ARCH
from ..upstream.dsl_errors import user_error
from . import local_gpu


def absent_gpu_error(arch: str) -> Exception:
    """arch: the one that the function was compiled for. This does not initialise CUDA."""
    here = ", ".join(dict.fromkeys(local_gpu.archs()))
    return user_error(
        f"this function was compiled for {arch}, and this machine has no GPU that runs it{here and f', only {here}'}. "
        f"To compile for another arch, set {ARCH} or pass options='--gpu-arch ...' to cute.compile. "
        "To run it on another machine, export it with export_to_c."
    )
