"""The code that does the tracing, by content: the DSL's, ours, and which of our fixes are on."""

import functools
import os
import re
import sys
from collections.abc import Iterator

from ...overlay import catalogue
from ...overlay.hook import current_plan
from ...upstream.patches import Patch, all_patches, namespaces
from ...util.file_digests import file_digest
from ..compiled.key import compiler_digest
from ..digests import digest_as_imported, digest_of
from ..loaded import loaded_dsl

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
OPTIONAL_PACKAGE = re.compile(r"cutlass\.experimental\.(\w+)")


def fixes() -> list[str]:
    plan = current_plan()
    return [fix.name for fix in plan.in_effect()] if plan else []


def digest() -> bytes:
    """A fix may go off later, when another import hook takes its module."""
    return bytes.fromhex(digest_of([_code_digest(), repr(fixes()).encode()]))


@functools.cache
def _code_digest() -> bytes:
    """Settled once: the process keeps the code that it loaded."""
    installation = loaded_dsl().installation
    parts = [f"{installation.release} {sys.implementation.cache_tag}".encode(), compiler_digest()]
    # Each is read: people do edit these files, and a copy or an image keeps no time that would show it.
    parts += [f"{name} {file_digest(entry.path).hex()}".encode() for name, entry in _files_of_the_dsl()]
    ours = [entry.path for name, entry in _python_files(_OURS) if not name.startswith(("aot/", "cli/"))]
    ours += [entry.path for _, entry in _python_files(catalogue.package().__path__[0])]
    # `digest_as_imported` remembers each, so the keys of the entry point and the preprocessor read no file again.
    parts += [digest_as_imported(path) or file_digest(path) for path in ours]
    return bytes.fromhex(digest_of([b"\n".join(parts)]))


def patches() -> list[Patch]:
    return all_patches(_modules_of_the_dsl())


def first_patch_since(earlier: list[Patch]) -> Patch | None:
    then, now = ({(each.place, each.name, id(each.value)): each for each in found} for found in (earlier, patches()))
    return next((patch for key, patch in (then | now).items() if key not in then or key not in now), None)


def optional_package_of(place: str) -> str | None:
    """A patch to one of these counts only for a trace that reaches it, since it comes and goes with a lazy import."""
    return found[1] if (found := OPTIONAL_PACKAGE.match(place)) else None


def optional_packages() -> set[str]:
    return {package for each in namespaces() if (package := optional_package_of(each.module))}


@functools.cache
def _modules_of_the_dsl() -> frozenset[str]:
    """All that it has a file for, imported or not."""
    names = (name.rpartition(".")[0].replace("/", ".") for name, _ in _files_of_the_dsl())
    return frozenset(f"cutlass.{name}".removesuffix(".__init__") for name in names)


@functools.cache
def _files_of_the_dsl() -> list[tuple[str, os.DirEntry[str]]]:
    return [*_python_files(loaded_dsl().installation.package)]


def _python_files(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.endswith((".py", ".pyc")):  # The second in an install without sources.
            yield prefix + entry.name, entry
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _python_files(entry.path, f"{prefix}{entry.name}/")
