"""The files of `--keep-ptx` and `--keep-cubin`. The passes write them, so a hit must do it in their place."""

import marshal
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...util import whole_files
from ..digests import digest_of
from ..store.entries import Entries
from .key import TracedKey

# The passes add an ending to the path, such as ".sm_90a.ptx".
_OPTION = re.compile(r"dump-(cubin|ptx)-path='([^']*)'(?=[\s}])")
_LONGEST_NAME = 215  # A file's name has at most 255 bytes, and gains more than its ending while it is written.

Files = dict[str, bytes]  # By ending.


class KeptFiles:
    def __init__(self, pipeline: str = "") -> None:
        paths = dict(_OPTION.findall(pipeline))
        # Otherwise the options stay in the pipeline, which then has no key, and the DSL deals with them as it would.
        self._paths: dict[str, str] = paths if all(map(_can_be_written, paths.values())) else {}
        self.pipeline_for_the_key = self.pipeline_to_run = pipeline
        # Another process may write another program's files to the same paths, and those must not get into our entry.
        # So the passes write under names of their own.
        self._drafts = {
            kind: os.path.join(os.path.dirname(path), f"unfinished-{os.urandom(8).hex()}")
            for kind, path in self._paths.items()
        }
        if self._paths:
            self.pipeline_for_the_key = _OPTION.sub("", pipeline)
            self.pipeline_to_run = _OPTION.sub(lambda it: f"dump-{it[1]}-path='{self._drafts[it[1]]}'", pipeline)
        self._written: dict[str, Files] = {}
        self.why_missing: str | None = None

    def collect(self, run_the_passes: Callable[[], None]) -> None:
        """Also after a failure, since the PTX that ptxas has refused is worth reading."""
        try:
            run_the_passes()
        finally:
            for kind, draft in self._drafts.items():
                files = self._written[kind] = {}
                for file in list(Path(draft).parent.glob(f"{Path(draft).name}*")):
                    ending = file.name.removeprefix(Path(draft).name)
                    files[ending] = file.read_bytes()
                    file.replace(self._paths[kind] + ending)

    def store(self, entries: Entries, key: TracedKey) -> None:
        for kind, files in self._written.items():
            entries.put(_digest(key, kind), marshal.dumps(files))

    def restore(self, entries: Entries, key: TracedKey, compiled: Any) -> bool:
        """Returns whether every file was written. compiled: the stored result of the passes."""
        with entries.may_fail():
            for kind, path in self._paths.items():
                stored = entries.get(_digest(key, kind))
                files = marshal.loads(stored) if stored else _files_in(compiled, key, kind)
                if files is None:
                    self.why_missing = f"its entry was made without --keep-{kind}"
                    return False
                for ending, content in files.items():
                    whole_files.write(path + ending, content)
            return True
        return False


def _can_be_written(path: str) -> bool:
    folder, name = os.path.split(os.fsencode(path))
    return len(name) <= _LONGEST_NAME and os.access(os.path.join(folder, b"."), os.R_OK | os.W_OK)


def _digest(key: TracedKey, kind: str) -> str:
    return digest_of([key.digest.encode(), f"kept {kind}".encode()])


def _files_in(compiled: Any, key: TracedKey, kind: str) -> Files | None:
    """A module holds the very cubin that the passes would write, unless something is linked to it."""
    if kind != "cubin" or key.files or "rdc=false" not in key.parts["options"]:
        return None
    from ...ir import gpu_code

    cubins, archs = gpu_code.cubins(compiled), key.parts["arch"].split()
    return {f".{archs[0]}.cubin": cubins[0]} if len(cubins) == len(archs) == 1 else None
