"""What passes between a build and its caller. Every path is absolute, and means the same in any process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .running.spec import Export

RUNTIMES = ("static", "shared", "preloaded")


@dataclass(frozen=True)
class Request:
    spec: Path | list[Export]
    library: str
    archs: str
    out: Path
    workers: int
    tvm_ffi: bool
    cross_host: str | None
    runtime_wheel: Path | None
    runtime: str  # One of RUNTIMES.
    cc: str | None
    shard: tuple[int, int] | None
    cache: bool
    scratch: Path
    # The caller's state. A spec may change its own process's, so new workers and the C compiler start from these.
    working_folder: str
    environment: dict[str, str]
    search_path: list[str]
    argv: list[str]

    @property
    def shared_runtime(self) -> bool:
        return self.runtime != "static"


@dataclass(frozen=True)
class BuildResult:
    files: list[str]  # Names of files in the scratch folder.
    manifest: dict[str, Any]
    sources: list[str]
