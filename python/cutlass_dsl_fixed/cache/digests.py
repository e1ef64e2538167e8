"""The digests that keys are made of."""

import functools
import hashlib
import os
from collections.abc import Iterable
from typing import Any

from ..upstream import snapshot
from ..util.file_digests import file_digest


@functools.cache
def digest_of_the_code(*modules: Any) -> str | None:
    """None if a file has been replaced since the import, as by an upgrade, so that it is not the code that runs."""
    digests = [digest_as_imported(module.__file__) for module in modules]
    return digest_of([b"".join(digests)]) if all(digests) else None


@functools.cache
def digest_as_imported(path: str) -> bytes:
    """Of a source file. Empty if it is newer than the import."""
    return file_digest(path) if os.stat(path).st_mtime <= snapshot.IMPORT_TIME else b""


def digest_of(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
