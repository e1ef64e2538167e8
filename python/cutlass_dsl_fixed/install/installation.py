"""What NVIDIA's wheels put on disk, read without importing `cutlass`."""

import os
import re
import sys
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder

COMPILER_MODULE = "cutlass._mlir._mlir_libs._cutlass_ir"
ROOT_NAME = "nvidia_cutlass_dsl"


class InstallationError(RuntimeError):
    """The install is missing or unusable. The text says how to repair it."""


class Installation:
    """One copy of the DSL, given by the folder of its `cutlass` package."""

    def __init__(self, package: str) -> None:
        self.package = os.path.abspath(package)
        root = os.path.dirname(os.path.dirname(self.package))
        # A source build has no such folder.
        self.root = root if os.path.basename(root) == ROOT_NAME else None
        self.release = self._read_release()

    @classmethod
    def find(cls) -> "Installation":
        """The copy that `import cutlass` would load."""
        spec = PathFinder.find_spec("cutlass")
        if spec and spec.origin:
            installation = cls(os.path.dirname(spec.origin))
            if installation.release:
                return installation
            raise InstallationError(
                f"{spec.origin} is not the CuTe DSL, and `import cutlass` finds it first. Rename or uninstall it."
            )
        raise InstallationError(
            f"the CuTe DSL is not installed for this Python. Run: {pip()} install --force-reinstall nvidia-cutlass-dsl"
        )

    @classmethod
    def imported(cls) -> "Installation":
        return cls(sys.modules["cutlass"].__path__[0])

    def _read_release(self) -> str:
        """The release's number, or "" for another package that is called `cutlass`."""
        if not os.path.isdir(os.path.join(self.package, "base_dsl")):
            return ""
        if not os.path.exists(os.path.join(self.package, "__init__.py")):  # An install without sources.
            versions = self.wheels().get("nvidia-cutlass-dsl-libs-core", [])
            return versions[0] if len(versions) == 1 else "unknown"
        with open(os.path.join(self.package, "__init__.py"), encoding="utf-8") as file:
            found = re.search(r"""^__version__ = ["'](.+)["']""", file.read(), re.MULTILINE)
        return found[1] if found else "unknown"

    def wheels(self) -> dict[str, list[str]]:
        """NVIDIA's distributions and their versions. `pip install --target` can leave several of one."""
        wheels: dict[str, list[str]] = {}
        for name in sorted(os.listdir(os.path.dirname(self.root))) if self.root else ():
            if name.startswith(ROOT_NAME) and name.endswith(".dist-info"):
                distribution, _, version = name.removesuffix(".dist-info").partition("-")
                wheels.setdefault(distribution.replace("_", "-"), []).append(version)
        return wheels

    def compilers(self) -> dict[int, str]:
        """This Python's native compiler for each installed CUDA flavour."""
        folder = os.path.join(self.package, "_mlir", "_mlir_libs")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        ours = (name for name in names if "." + name.split(".", 2)[-1] in EXTENSION_SUFFIXES)
        return {flavour: os.path.join(folder, name) for name in ours if (flavour := flavour_of(name))}

    def library_folders(self, flavour: int | None) -> list[str]:
        """Where this flavour's runtime may be, best first."""
        roots = [self.root or self.package]
        while not self.root and roots[-1] != os.path.dirname(roots[-1]):
            roots.append(os.path.dirname(roots[-1]))
        folders = [f"cu{flavour}/lib", "lib"] if flavour else ["lib"]
        return [os.path.join(root, folder) for root in roots for folder in folders]

    def install_command(self, flavour: int) -> str:
        extra = "" if flavour == 12 else f"[cu{flavour}]"
        return f"{pip()} install 'nvidia-cutlass-dsl{extra}=={self.release}'"

    def reinstall_command(self, flavour: int | None) -> str:
        return f"{pip()} install --force-reinstall --no-deps nvidia-cutlass-dsl-libs-cu{flavour or 12}=={self.release}"


def pip() -> str:
    """The installer to name in advice. In an environment that uv made, a bare `pip` would be another Python's."""
    try:
        with open(os.path.join(sys.prefix, "pyvenv.cfg"), "rb") as settings:
            return "uv pip" if re.search(rb"^uv *=", settings.read(), re.MULTILINE) else "pip"
    except OSError:
        return "pip"


def flavour_of(compiler: str) -> int | None:
    """12 or 13, from the file name of a native compiler."""
    found = re.match(r"_cutlass_ir\.cu(\d+)\.", os.path.basename(compiler))
    return int(found[1]) if found else None


def loaded_compiler() -> str:
    return sys.modules[COMPILER_MODULE].__file__ or ""


def packages_folder() -> str | None:
    """The folder that NVIDIA's .pth file puts on sys.path."""
    spec = PathFinder.find_spec(ROOT_NAME)
    roots = (spec and spec.submodule_search_locations) or ()
    return next(filter(os.path.isdir, (os.path.join(root, "dsl_packages") for root in roots)), None)
