"""Everything that can change what the compiler's passes make of a module, as one digest.

The key holds the traced program, not its source: tracing reads globals, closures and the environment.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable
from typing import Any

from . import __version__, host_ir
from .cache_store import DIGEST, Store

# The variables that the native compiler reads, and their families.
_COMPILER_VARIABLE = re.compile(
    r"CUDA_(HOME|PATH|ROOT)|CUTE_DSL_KEEP|CAN_FINALIZE_DEBUG|(LIB)?NVVM_.*|LLVM_.*|PTXAS_.*"
)
_LINK_LIBRARIES = re.compile(r"""link-libraries=(?:'([^']*)'|"([^"]*)"|([^\s}]*))""")
# Options that make the passes write files or reports, which a hit would leave out.
_SIDE_EFFECT = re.compile(r"dump|print|output|keep|verbose|diagnostic|(?<![\w-])-v\b")


def module_key(module: Any, pipeline: str, compiler_digest: bytes) -> str | None:
    """None where the passes must really run."""
    options = _LINK_LIBRARIES.sub("", pipeline)
    if _SIDE_EFFECT.search(options):
        return None
    linked = [path for found in _LINK_LIBRARIES.findall(pipeline) for path in "".join(found).split(",") if path]
    for view in module.body.operations:
        if "link-libraries" in view.attributes:
            linked += [each.value for each in view.attributes["link-libraries"]]
    # Such as a file of options for ptxas.
    named = filter(os.path.isfile, re.split(r"""[\s'",={}@]+""", options))
    try:
        files = [file_digest(path) for path in [*linked, *named]]
    except OSError:
        return None
    variables = sorted(filter(_COMPILER_VARIABLE.fullmatch, os.environ))
    settings = [pipeline, __version__, *(f"{name}={os.environ[name]}" for name in variables)]
    return _digest_of([host_ir.bytecode(module), compiler_digest, *files, *map(os.fsencode, settings)])


def remembered_digest(path: str, store: Store) -> bytes:
    """The digest of a large file, read again only when the file has changed."""
    status = os.stat(path)
    identity = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    key = _digest_of([ascii(identity).encode()])
    digest = store.get(key, DIGEST)
    if digest is None:
        digest = file_digest(path)
        with contextlib.suppress(OSError):  # Storing the module reports it.
            store.put(key, DIGEST, digest)
    return digest


def file_digest(path: str) -> bytes:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        # Large reads: on another thread, each one waits its turn for the GIL.
        while block := file.read(2**23):
            digest.update(block)
    return digest.digest()


def _digest_of(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
