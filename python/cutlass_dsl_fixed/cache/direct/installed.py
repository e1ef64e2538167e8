"""The code that does the tracing, by content: the DSL's, ours, and which of our fixes are on."""

import base64
import contextlib
import functools
import os
import re
import sys
from collections.abc import Iterator

from ..._fixes.runtime.installation import Installation, flavour_of, loaded_compiler
from ...hook import current_plan
from ..key import compiler_digest, digest_of, file_digest, record_of

_OURS = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def fixes() -> list[str]:
    plan = current_plan()
    return [fix.name for fix in plan.in_effect()] if plan else []


def digest() -> bytes:
    """A fix may go off later, when another import hook takes its module."""
    return bytes.fromhex(digest_of([_code_digest(), repr(fixes()).encode()]))


@functools.cache
def _code_digest() -> bytes:
    """Settled once: the process keeps the code that it loaded."""
    installation = Installation.imported()
    recorded = _record(installation)
    parts = [f"{installation.release} {sys.implementation.cache_tag}".encode(), compiler_digest()]
    for name, entry in _python_files(installation.package):
        status = entry.stat()
        known, written = recorded.get(f"{name} {status.st_size}", ("", -1))
        if status.st_mtime_ns > written:
            known = base64.urlsafe_b64encode(file_digest(entry.path)).decode().rstrip("=")
        parts.append(f"{name} {known}".encode())
    parts += [file_digest(entry.path) for name, entry in _python_files(_OURS) if not name.startswith(("aot/", "cli/"))]
    return bytes.fromhex(digest_of([b"\n".join(parts)]))


def _record(installation: Installation) -> dict[str, tuple[str, int]]:
    """By name and size, the digests in the wheels' RECORDs and the times of those. They spare reading 15 MB."""
    found: dict[str, tuple[str, int]] = {}
    for wheel in ("base", "core", f"cu{flavour_of(loaded_compiler())}"):
        with contextlib.suppress(OSError), open(record_of(installation, wheel), encoding="utf-8") as file:
            rows = re.findall(r"/dsl_packages/cutlass/(.*\.py),sha256=(.*),(\d+)", file.read())
            written = os.fstat(file.fileno()).st_mtime_ns
            found |= {f"{name} {size}": (known, written) for name, known, size in rows}
    return found


def _python_files(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.endswith((".py", ".pyc")):  # The second in an install without sources.
            yield prefix + entry.name, entry
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _python_files(entry.path, f"{prefix}{entry.name}/")
