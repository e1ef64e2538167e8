"""What shards leave in the output folder for the link: the result of the compiler's passes, by traced program."""

import contextlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..cache.store.directory import MODULE, Description, Entry, Store
from ..cache.store.folders import Folders
from ..util.whole_files import SCRATCH_PREFIX
from .errors import BuildError


def parse_shard(shard: str) -> tuple[int, int]:
    """Shards N and 0 are the same, so that an array may count from 0 or from 1."""
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", shard)
    if not found or int(found[1]) > int(found[2]) or not int(found[2]):
        raise BuildError(f"--shard {shard!r} is not I/N. I runs from 0 to N-1, or from 1 to N.")
    return int(found[1]) % int(found[2]), int(found[2])


class Parts(Store):
    """A cache directory in the output folder. Only a shard writes to it."""

    def __init__(self, out: Path, library: str, *, is_writable: bool = False) -> None:
        self.base = out / f"{library}.parts"
        super().__init__(str(self.base))
        self._library, self._is_writable = library, is_writable
        self.has_served = self._has_written = False
        self._write_error: OSError | None = None
        if is_writable and self.base.is_symlink():
            raise BuildError(f"{self.base} is a link, and a build writes through none. Remove it.")

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        Folders.mirror = self if self._is_writable or self.base.exists() else None
        try:
            yield
        finally:
            Folders.mirror = None

    def read(self, key: str, kind: str = MODULE) -> Entry | None:
        entry = None
        with contextlib.suppress(OSError):
            entry = super().read(key, kind)
        self.has_served |= entry is not None and not self._has_written
        return entry

    def put(self, key: str, payload: bytes, kind: str = MODULE, description: Description | None = None) -> int:
        if self._is_writable:
            try:
                Path(self.folder).mkdir(parents=True, exist_ok=True)  # As open as the output, and not private.
                self._has_written = True
                return super().put(key, payload, kind, description)
            except OSError as error:  # The cache would take it for a failure of its own, and go on.
                self._write_error = error
        return 0

    def require_one(self) -> None:
        """An error unless the compile's part is in the folder."""
        if self._write_error:
            raise BuildError(f"cannot write its part in {self.base}: {self._write_error.strerror}")
        if not (self.has_served or self._has_written):
            raise BuildError(
                "it left no part. A shard needs the fix compile-cache, which `cutlass-dsl-fixed doctor` shows, and "
                "options that ask the compiler for no reports or dumps. Build without --shard otherwise."
            )

    def clear(self) -> None:
        """Removes the parts of every format, then the folder unless it holds something else."""
        if self.base.is_symlink():
            return
        # Earlier formats were files at the top, named after a traced program, or after an export and its arch.
        is_older = re.compile(rf"([0-9a-f]{{64}}|{self._library}__\w+__sm_\w+)\..+").fullmatch
        with contextlib.suppress(OSError):
            for folder in (Path(self.folder), *self.base.glob(f"{SCRATCH_PREFIX}????????")):
                shutil.rmtree(folder, ignore_errors=True)
            for path in [each for each in self.base.iterdir() if is_older(each.name)]:
                path.unlink()
            self.base.rmdir()
