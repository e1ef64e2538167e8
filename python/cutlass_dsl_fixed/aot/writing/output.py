"""The output folder: which of its files are ours, and replacing them all together."""

import contextlib
import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ...util.whole_files import move_in
from ..errors import BuildError

MANIFEST_FORMAT = 1
MARK = "Written by cutlass-dsl-fixed build."


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def notice_name(library: str) -> str:
    return f"{library}.NOTICE.txt"


class Output:
    def __init__(self, folder: Path, library: str) -> None:
        self._folder = folder
        self._library = library
        self._manifest = folder / f"{library}.manifest.json"
        for place in (folder, *folder.parents):
            if os.path.lexists(place) and not place.is_dir():
                raise BuildError(f"{place} is a file, so {folder} cannot be the output directory. Name another.")
        _files_in(self._manifest)

    def _recorded(self) -> dict[str, str]:
        """The digests of the last build's files. The notice has those of NVIDIA's, in case the manifest has gone."""
        recorded = {}
        with contextlib.suppress(OSError):
            notice = (self._folder / notice_name(self._library)).read_text("utf-8", "replace")
            recorded = {name: digest for digest, name in re.findall(r"^ *([0-9a-f]{64})  (lib[\w.]+)$", notice, re.M)}
        return recorded | _files_in(self._manifest)

    def _is_ours(self, path: Path, recorded: dict[str, str]) -> bool:
        """Whether a build wrote it. Judged by content, since a kill can leave files that no manifest lists."""
        if path.is_symlink() or not path.is_file():
            return path.is_symlink() and path.name in recorded
        content = path.read_bytes()
        if path.name in recorded and (not content or hashlib.sha256(content).hexdigest() == recorded[path.name]):
            return True
        if path.suffix in (".a", ".so"):
            return re.search(rb"\b%s__dispatch\b" % self._library.encode(), content) is not None
        return MARK.encode() in content.partition(b"\n")[0]

    def check(self, built: Path, names: list[str]) -> None:
        recorded = self._recorded()
        for path in (self._folder / name for name in names):
            # An identical file may stay: another library in this folder may have brought NVIDIA's runtime.
            if os.path.lexists(path) and not self._is_ours(path, recorded) and not _are_same(path, built / path.name):
                raise BuildError(f"{path} was not written by an earlier build. Move it, or name another directory.")

    def replace(self, built: Path, names: list[str], manifest: dict[str, Any]) -> None:
        """Move the named files in from `built`: all of them, or none."""
        digests = {name: sha256(built / name) for name in sorted(names)}
        manifest = {"format": MANIFEST_FORMAT, **manifest, "files": digests}
        (built / self._manifest.name).write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        # Build systems go by the libraries' times. Any other file keeps its own, so that its users are not remade.
        stamps = [f"lib{self._library}.so", self._manifest.name, f"lib{self._library}.a"]
        changed = [name for name in names if name not in stamps and not _are_same(self._folder / name, built / name)]
        # The order lets a killed build recover: NVIDIA's files before the notice of their digests, Make's target last.
        moved = [*sorted(changed, key=lambda name: name == notice_name(self._library)), *stamps]

        aside = self._folder / f".{self._library}.building"
        _remove(aside)
        aside.mkdir()
        try:
            for name in moved:
                shutil.copy(built / name, aside)
            self._remove_all_but(names)
            move_in([(str(aside / name), str(self._folder / name)) for name in moved])
        finally:
            _remove(aside)

    def _remove_all_but(self, names: list[str]) -> None:
        """Remove the last build's files that this one lacks, unless another library in the folder lists them."""
        needed = set(names)
        for other in set(self._folder.glob("*.manifest.json")) - {self._manifest}:
            with contextlib.suppress(BuildError):
                needed |= _files_in(other).keys()
        recorded = self._recorded()
        for path in self._folder.iterdir():
            if path.name in recorded and path.name not in needed and self._is_ours(path, recorded):
                path.unlink()


def _files_in(manifest: Path) -> dict[str, str]:
    if not manifest.exists() or (manifest.is_file() and not manifest.stat().st_size):
        return {}
    with contextlib.suppress(ValueError, KeyError, TypeError, IsADirectoryError):
        content = json.loads(manifest.read_bytes())
        if content["format"] == MANIFEST_FORMAT:
            return dict(content["files"])
    raise BuildError(
        f"{manifest} is not a manifest of format {MANIFEST_FORMAT}. Move it away, or "
        "upgrade cutlass-dsl-fixed if a newer one wrote it."
    )


def _are_same(old: Path, new: Path) -> bool:
    return old.is_file() and old.read_bytes() == new.read_bytes()


def _remove(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)
