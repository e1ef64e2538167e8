"""What wheels say that they installed: the RECORD file of each."""

import base64
import csv
import os
from collections.abc import Iterable
from typing import NamedTuple

from .installation import Installation


class RecordedFile(NamedTuple):
    sha256: bytes
    size: int
    recorded_ns: int  # When the RECORD was written, which an installer does last.

    def looks_untouched(self, status: os.stat_result) -> bool:
        """Whether the digest can stand for the file's contents, to spare reading them.

        Equal times count, since an image's layer rounds them to seconds and the compiler takes long to read. The DSL's
        Python files, which people do edit, are always read.
        """
        return status.st_size == self.size and status.st_mtime_ns <= self.recorded_ns


def recorded_files(installation: Installation, wheel: str) -> dict[str, RecordedFile]:
    """Of a wheel of the DSL's release, by absolute path. Empty where there is no RECORD, as in a source build."""
    if not installation.root:
        return {}
    site = os.path.dirname(installation.root)
    try:
        record = f"{dist_info(site, wheel, installation.release)}/RECORD"
        with open(record, encoding="utf-8", newline="") as file:
            return read_record(file, site, os.fstat(file.fileno()).st_mtime_ns)
    except OSError:
        return {}


def dist_info(site: str, wheel: str, version: str) -> str:
    return f"{site}/{wheel.replace('-', '_')}-{version}.dist-info"


def read_record(lines: Iterable[str], site: str, written: int = 0) -> dict[str, RecordedFile]:
    try:
        rows = [row for row in csv.reader(lines) if len(row) == 3 and row[1].startswith("sha256=") and row[2]]
        return {
            os.path.normpath(f"{site}/{path}"): RecordedFile(_decoded(digest), int(size), written)
            for path, digest, size in rows
        }
    except (ValueError, csv.Error):
        return {}


def _decoded(digest: str) -> bytes:
    return base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")  # RECORD leaves out the padding.
