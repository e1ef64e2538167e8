"""What a trace read that no fingerprint can see, and asking the same again."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from ...dsl import compilation
from ..key import file_digest

ENVIRONMENT, GPU, FILE = "environment", "gpu", "file"
# The name of a read of all the environment, or of a write.
ALL = "="

Reads = dict[tuple[str, str], bytes]


def sealed(value: Any) -> bytes:
    """The environment may hold secrets, and an entry may be handed on."""
    return hashlib.sha256(repr(value).encode()).digest()


def again(read: tuple[str, str], arch: str) -> bytes:
    kind, name = read
    if kind == ENVIRONMENT:
        return sealed(os.environ.get(name))
    if kind == FILE:
        return sealed(file_digest(name) if os.path.isfile(name) else None)
    from ...dsl.gpus.gpu_records import UnknownGpuError
    from ...dsl.gpus.target_gpu import fact

    try:
        return sealed(fact(name, arch))
    except UnknownGpuError:
        return sealed(None)


def _note(name: str, value: str | None) -> None:
    """What our own fixes read is covered by the target and by the facts of the GPU."""
    frame: Any = sys._getframe(2)
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    if not str(frame.f_globals.get("__name__")).startswith(("cutlass._fixes.", "cutlass_dsl_fixed.")):
        compilation.note_read(ENVIRONMENT, name, value)


class _Watched(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, name: str) -> Any:
        value = None
        try:
            value = super().__getitem__(name)
            return value
        finally:
            _note(name, value)

    def __iter__(self) -> Iterator[str]:
        _note(ALL, None)
        return super().__iter__()

    def __len__(self) -> int:
        _note(ALL, None)
        return super().__len__()

    def __setitem__(self, name: str, value: str) -> None:
        _note(ALL, None)
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        _note(ALL, None)
        super().__delitem__(name)


@contextlib.contextmanager
def recorded_in(reads: Reads) -> Iterator[None]:
    """The object stays the same, so code that has taken os.environ or os.getenv is watched too."""
    environment, kind = os.environ, type(os.environ)
    record = compilation.current() or compilation.Compilation()
    with compilation.set_current(record):
        environment.__class__ = _Watched
        try:
            yield
        finally:
            environment.__class__ = kind
        reads.update((read, sealed(value)) for read, value in record.reads.items())
