"""What NVIDIA's wheels put on disk, read without importing `cutlass`."""

import os
import re
import shlex
import sys
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder

from . import installer
from .releases import RELEASES, known_as

DSL = "nvidia-cutlass-dsl"
COMPILER_MODULE = "cutlass._mlir._mlir_libs._cutlass_ir"
ROOT_NAME = "nvidia_cutlass_dsl"


class Problem:
    def __init__(self, words: str, remedy: str = "") -> None:
        """remedy: the command that cures it, if there is one. The words then lead up to it, as with "Run:"."""
        self.words, self.remedy = words, remedy

    def __str__(self) -> str:
        return f"{self.words} {self.remedy}" if self.remedy else self.words


class InstallationError(RuntimeError):
    """The install is missing or unusable. The text says how to repair it."""

    def __init__(self, words: str, remedy: str = "") -> None:
        self.problem = Problem(words, remedy)
        super().__init__(str(self.problem))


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
        """The copy that `import cutlass` would load, or else the one that `install()` would put on the path."""
        spec = PathFinder.find_spec("cutlass")
        if folder := unlisted_packages_folder():
            spec = PathFinder.find_spec("cutlass", [folder])
        if not (spec and spec.origin):
            raise InstallationError("the CuTe DSL is not installed for this Python. Run:", installer.add(DSL))
        refuse_a_namesake(spec.origin)
        return cls(os.path.dirname(spec.origin))

    @classmethod
    def imported(cls) -> "Installation":
        return cls(sys.modules["cutlass"].__path__[0])

    def _read_release(self) -> str:
        """The release's number, or "" for another package that is called `cutlass`."""
        if not (self.root or os.path.isdir(os.path.join(self.package, "base_dsl"))):
            return ""
        try:
            with open(os.path.join(self.package, "__init__.py"), encoding="utf-8", errors="replace") as file:
                if found := re.search(r"""^__version__ = ["'](.+)["']""", file.read(), re.MULTILINE):
                    return found[1]
        except FileNotFoundError:  # An install without sources.
            pass
        wheels = self.wheels()
        versions = wheels.get(f"{DSL}-libs-core") or wheels.get(DSL, [])
        return versions[0] if len(versions) == 1 else "unknown"

    def require_a_supported_release(self) -> None:
        if not known_as(self.release):
            raise InstallationError(
                f"CuTe DSL {self.release} is unsupported: the oldest release that this package supports is "
                f"{RELEASES[0]}. Run:",
                installer.add(self.requirement(f">={RELEASES[0]}")),
            )

    def wheels(self) -> dict[str, list[str]]:
        return wheels_in(os.path.dirname(self.root)) if self.root else {}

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

    def requirement(self, versions: str) -> str:
        """For moving to another release. Without its extra, the CUDA 13 wheel would be left behind."""
        return f"{DSL}{'[cu13]' if f'{DSL}-libs-cu13' in self.wheels() else ''}{versions}"

    def install_command(self, flavour: int) -> str:
        extra = "" if flavour == 12 else f"[cu{flavour}]"
        return installer.add(f"{DSL}{extra}{self._pin()}")

    def reinstall_command(self, flavour: int | None) -> str:
        return installer.reinstall([f"{DSL}-libs-cu{flavour or 12}{self._pin()}"])

    def _pin(self) -> str:
        return f"=={self.release}" if self.release[:1].isdigit() else ""


def wheels_in(site: str) -> dict[str, list[str]]:
    """NVIDIA's wheels and their versions. `pip install --target` can leave several of one.

    It goes by the names of their folders, since importlib.metadata would slow down `import cutlass`.
    """
    wheels: dict[str, list[str]] = {}
    for name in sorted(os.listdir(site)) if os.path.isdir(site) and os.access(site, os.R_OK) else ():
        if name.startswith(ROOT_NAME) and name.endswith(".dist-info"):
            wheel, _, version = name.removesuffix(".dist-info").partition("-")
            wheels.setdefault(wheel.replace("_", "-"), []).append(version)
    return wheels


def refuse_a_namesake(origin: str) -> None:
    """origin: the file that `import cutlass` would run."""
    is_a_package = os.path.basename(origin).startswith("__init__.")
    if not (is_a_package and Installation(os.path.dirname(origin)).release):
        path = os.path.abspath(os.path.dirname(origin) if is_a_package else origin)
        renamed = os.path.join(os.path.dirname(path), f"my_{os.path.basename(path)}")
        raise InstallationError(
            f"{path} is not the CuTe DSL, and `import cutlass` finds it first. Rename it, or uninstall it if it is "
            "a package's. Run:",
            shlex.join(["mv", "-n", path, renamed]),
        )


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


def unlisted_packages_folder() -> str | None:
    """That folder, if `import cutlass` fails for want of it. No .pth file runs in a directory on PYTHONPATH."""
    spec = PathFinder.find_spec("cutlass")
    return None if spec and spec.origin else packages_folder()
