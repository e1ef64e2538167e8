"""The folders that a compile searches: its own, which it also writes, and the read-only layers."""

import os
from collections.abc import Iterator

from ...settings import CACHE_LAYERS, CACHE_SIZE
from ...util.messages import warn_of_unwritable, warn_once
from ..failures import is_asked_for
from .directory import MODULE, PREPROCESSED, Description, Entry, Store


class Folders:
    # While it is set, this one is searched first, and gets a copy of each module that another gives or takes.
    mirror: Store | None = None

    def __init__(self, *, is_on: bool = True) -> None:
        """is_on: whether to use the user's folders, or the mirror alone."""
        faults: dict[Store, str | None] = {}
        self.own: Store | None = None
        if is_on:
            self._limit, own = CACHE_SIZE.get(), Store()
            faults = {own: own.refusal()} | {layer: fault_of(layer) for layer in map(Store, CACHE_LAYERS.get())}
            self.own = None if faults[own] else own
        self.readable = [*filter(None, [self.mirror]), *(store for store, fault in faults.items() if not fault)]
        self.problems = [*filter(None, faults.values())]

    def all(self, key: str, kind: str) -> Iterator[Entry]:
        for store in self.readable:
            try:
                entry = store.get(key, kind) if store is self.own else store.read(key, kind)
            except OSError as error:
                warn_once(_unreadable(store, error))
                continue
            if entry is not None:
                if store is not self.mirror:
                    self.copy_to_the_mirror(key, kind, entry.payload)
                yield entry

    def get(self, key: str, kind: str) -> Entry | None:
        return next(self.all(key, kind), None)

    def put(self, key: str, kind: str, payload: bytes, description: Description | None = None) -> None:
        self.copy_to_the_mirror(key, kind, payload)
        if self.own:
            try:
                size = self.own.put(key, payload, kind, description)
                self.own.account_for(key, size, self._limit)
            except OSError as error:
                if kind != PREPROCESSED and is_asked_for():  # A compile that hits a layer has nothing to save.
                    warn_of_unwritable(self.own.folder, error)

    def copy_to_the_mirror(self, key: str, kind: str, payload: bytes) -> None:
        if self.mirror and kind == MODULE:
            self.mirror.put(key, payload)


def fault_of(layer: Store) -> str | None:
    """Why this layer cannot be used, as a message."""
    if fault := layer.fault(may_create=False):
        return (
            f"{fault}, so that layer of the compile cache is not used. "
            f"Close it with chmod o-w, or take it out of {CACHE_LAYERS}."
        )
    try:
        # A layer with no entries of this format has nothing to give, but is no fault.
        os.stat(os.path.join(layer.entries if os.path.isdir(layer.entries) else layer.folder, os.curdir))
    except OSError as error:
        return _unreadable(layer, error)
    return None


def _unreadable(layer: Store, error: OSError) -> str:
    return (
        f"cannot read the layer {os.path.dirname(layer.folder)} of the compile cache ({error.strerror}). "
        f"{CACHE_LAYERS} takes folders that were used as CUTE_DSL_CACHE_DIR; chmod -R a+rX opens one to all users."
    )
