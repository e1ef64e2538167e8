"""Cures faults of NVIDIA's CuTe DSL as `cutlass` is imported. Installing the package is all it takes."""

import sys

TYPE_CHECKING = False  # To import `typing` would slow the start of every Python.
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from .ir.kernel_resources import KernelResources

__version__ = "0.4.0"
__all__ = ["__version__", "active", "compile_only", "install", "resources"]


def install() -> None:
    """Enable the fixes where Python runs no `.pth` file, as after `pip install --target` or in a zip app.

    A normal install does not need it, and a second call is harmless. Call it before `import cutlass`: if the DSL was
    already imported without the fixes, it raises `RuntimeError`.
    """
    if sys.platform != "linux":
        return
    import _cutlass_dsl_fixed_startup as startup

    from .wheels.installation import packages_folder

    if not startup.installed_finder() and not startup.is_switched_off():
        if "cutlass" in sys.modules:
            raise RuntimeError(
                "cutlass was imported before cutlass_dsl_fixed.install(), too late for the fixes. "
                "Call install() first, above every import of cutlass or of a library that uses it."
            )
        startup.install()
    # NVIDIA's own .pth file may not have run either.
    folder = packages_folder()
    if folder and folder not in sys.path:
        sys.path.insert(0, folder)


def active() -> frozenset[str]:
    """Return the names of the fixes that are enabled in this process, or will be once it imports `cutlass`.

    A fix that the installed release of the DSL does not need is not among them.
    """
    if sys.platform != "linux":
        return frozenset()
    from .overlay.hook import current_plan

    plan = current_plan()
    return frozenset(fix.name for fix in (plan.in_effect() if plan else ()) if fix.is_in_use())


def resources(compiled: object) -> "list[KernelResources]":
    """Return the registers and memory of each kernel in a result of `cute.compile`, in the order of their launches.

    No GPU is needed. A function that was loaded from an object file raises `TypeError`.
    """
    from .ir.kernel_resources import resources_of

    return resources_of(compiled)


def compile_only() -> "AbstractContextManager[None]":
    """Return a context manager within which kernels compile as usual, and fill the cache, but are not launched.

    It acts on all threads, and every output is garbage, so use it in a process that neither serves nor autotunes.
    If `CUTLASS_DSL_FIXED_GPU` is set, PyTorch's questions about the GPU are answered from that GPU file or model.
    """
    from .baking import block

    return block.compile_only()
