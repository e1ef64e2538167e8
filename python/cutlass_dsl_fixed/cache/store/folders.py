"""The folders that a compile searches: its own, which it also writes, the read-only layers, and last the remote."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...settings import CACHE_LAYERS, CACHE_REMOTE, CACHE_SIZE
from ...util.messages import warn_of_unwritable, warn_once
from ...util.typed_text import paths_in
from ..failures import is_asked_for
from .claims import claimed_briefly
from .directory import HOST, MODULE, PREPROCESSED, RECORD, Description, Entry, Store
from .location import url_for_a_directory

if TYPE_CHECKING:
    from .remote import Remote

_SHARED = (MODULE, HOST, RECORD)  # The other kinds save less time than a request takes.
# It takes the rest of the list with it, since its own colons cannot be told from those between entries.
_URL_IN_A_LIST = re.compile(r"""(^|:)[\s"']*[a-zA-Z]\w*://.*""", re.DOTALL)


class Folders:
    # While it is set, this one is searched first, and gets a copy of each module that another gives or takes.
    mirror: Store | None = None

    def __init__(self, *, is_on: bool = True) -> None:
        """is_on: whether to use the user's folders, or the mirror alone."""
        faults: dict[Store, str | None] = {}
        self.own: Store | None = None
        self.remote: Remote | None = None
        self.may_upload = False
        self._fetched: dict[tuple[str, str], Entry | None] = {}  # So that one compile asks for nothing twice.
        self._has_compiled = False  # The remote lacked the module, so it lacks what is made from that too.
        if is_on:
            self._limit, own = CACHE_SIZE.get(), Store()
            faults = {own: own.refusal()} | {layer: fault_of(layer) for layer in layers()}
            self.own = None if faults[own] else own
        self.readable = [*filter(None, [self.mirror]), *(store for store, fault in faults.items() if not fault)]
        self.problems = [*filter(None, faults.values()), *(_misplaced_urls() if is_on else ())]

    def has_any(self) -> bool:
        return bool(self.readable or self.remote)

    def would_fetch(self, key: str) -> bool:
        """Whether only the remote could have this module."""
        return bool(self.remote) and not any(os.path.exists(store.path(key)) for store in self.readable)

    def all(self, key: str, kind: str) -> Iterator[Entry]:
        """The remote is asked only for what no directory has."""
        is_found = False
        for entry in self._in_directories(key, kind):
            is_found = True
            yield entry
        if self.remote and kind in _SHARED and not is_found:
            if (key, kind) not in self._fetched and not self._has_compiled:
                self._fetched[key, kind] = self._fetch(self.remote, key, kind)
            yield from filter(None, [self._fetched.get((key, kind))])

    def _fetch(self, remote: "Remote", key: str, kind: str) -> Entry | None:
        with claimed_briefly(self.own, key):
            if entry := next(self._in_directories(key, kind), None):  # Another rank has fetched it meanwhile.
                return entry
            if entry := remote.get(key, kind, self.own):
                self._keep(key, kind, *entry)
            return entry

    def _in_directories(self, key: str, kind: str) -> Iterator[Entry]:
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
        self._keep(key, kind, payload, description)
        if self.remote and kind in _SHARED:
            self._has_compiled |= bool(description)
            if self.may_upload:
                self.remote.put(key, kind, Entry(payload, description or {}), self.own)

    def _keep(self, key: str, kind: str, payload: bytes, description: Description | None) -> None:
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


def layers() -> list[Store]:
    return [*map(Store, paths_in(_URL_IN_A_LIST.sub("", CACHE_LAYERS.text())))]


def _misplaced_urls() -> Iterator[str]:
    yield from filter(None, [url_for_a_directory()])
    if _URL_IN_A_LIST.search(CACHE_LAYERS.text()):
        yield f"{CACHE_LAYERS} takes directories, so its URL and all after that are ignored. Set {CACHE_REMOTE} to it."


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
        f"{CACHE_LAYERS} takes directories that were used as CUTE_DSL_CACHE_DIR; "
        "chmod -R a+rX opens one to all users."
    )
