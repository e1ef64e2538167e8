"""The entries as one compile sees them: a failure reads as a missing entry, and is kept for the log."""

import contextlib

from ..failures import tolerated
from .directory import MODULE, Description
from .folders import Folders


class Entries:
    def __init__(self, folders: Folders | None) -> None:
        """With None, as when the cache is off, nothing is found and nothing is stored."""
        self.folders = folders
        self.failures: list[str] = []
        self.descriptions: dict[str, Description] = {}  # By key, of the entries that `get` has found.

    def may_fail(self) -> contextlib.AbstractContextManager[None]:
        return tolerated(self.failures)

    def get(self, key: str, kind: str = MODULE) -> bytes | None:
        with self.may_fail():
            if entry := self.folders.get(key, kind) if self.folders else None:
                self.descriptions[key] = entry.description
                return entry.payload
        return None

    def would_fetch(self, key: str) -> bool:
        return bool(self.folders and self.folders.would_fetch(key))

    def all(self, key: str, kind: str) -> list[bytes]:
        """One from each folder that has it, in the order in which the folders are searched."""
        with self.may_fail():
            return [entry.payload for entry in self.folders.all(key, kind)] if self.folders else []
        return []

    def put(self, key: str, payload: bytes, kind: str = MODULE, description: Description | None = None) -> None:
        if self.folders:
            with self.may_fail():
                self.folders.put(key, kind, payload, description)
