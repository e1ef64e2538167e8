"""What shards leave in the output folder for the link: the result of the compiler's passes, by traced program."""

import contextlib
import re
import shutil
from pathlib import Path

from ..cache import sealed_files
from ..util.whole_files import SCRATCH_PREFIX
from .errors import BuildError

PART_FORMAT = 2
_FORMAT = sealed_files.Format("part", PART_FORMAT)


def parse_shard(shard: str) -> tuple[int, int]:
    """Shards N and 0 are the same, so that an array may count from 0 or from 1."""
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", shard)
    if not found or int(found[1]) > int(found[2]) or not int(found[2]):
        raise BuildError(f"--shard {shard!r} is not I/N. I runs from 0 to N-1, or from 1 to N.")
    return int(found[1]) % int(found[2]), int(found[2])


class Parts:
    """A store for `results_also_in`. Only a shard writes to it."""

    def __init__(self, out: Path, library: str, *, is_writable: bool = False) -> None:
        self.folder = out / f"{library}.parts"
        self.has_served = self._has_written = False
        self._write_error: OSError | None = None
        self._is_writable = is_writable
        # A part of any format is named after what it was compiled from: a traced program, or an export and its arch.
        self._key_pattern = rf"{sealed_files.DIGEST}|{re.escape(library)}__\w+__sm_\w+"
        if is_writable and self.folder.is_symlink():
            raise BuildError(f"{self.folder} is a link, and a build writes through none. Remove it.")

    def get(self, key: str) -> bytes | None:
        payload = None
        with contextlib.suppress(OSError):
            payload = _FORMAT.read(self._path(key), key)
        self.has_served = payload is not None
        return payload

    def put(self, key: str, payload: bytes) -> None:
        self.has_served = False
        if self._is_writable:
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                _FORMAT.write(self._path(key), key, payload)
                self._has_written = True
            except OSError as error:  # The cache would take it for a failure of its own, and go on.
                self._write_error = error

    def require_the_last(self) -> None:
        """An error unless the last compile's part is in the folder."""
        if self._write_error:
            raise BuildError(f"cannot write its part in {self.folder}: {self._write_error.strerror}")
        if not (self.has_served or self._has_written):
            raise BuildError(
                "it left no part. A shard needs the fix compile-cache, which `cutlass-dsl-fixed doctor` shows, and "
                "options that ask the compiler for no reports or dumps. Build without --shard otherwise."
            )

    def clear(self) -> None:
        """Removes the parts and what killed writers left, then the folder unless it holds something else."""
        if self.folder.is_symlink():
            return
        with contextlib.suppress(OSError):
            sealed_files.remove(path for path, _ in sealed_files.listed(str(self.folder), self._key_pattern))
            for scratch in self.folder.glob(f"{SCRATCH_PREFIX}????????"):
                shutil.rmtree(scratch)
            self.folder.rmdir()

    def _path(self, key: str) -> str:
        return str(self.folder / f"{key}.part")
