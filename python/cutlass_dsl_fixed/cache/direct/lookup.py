"""From a function to its entry with no trace, and the record that lets the next process do so."""

import contextlib
import importlib
import os
import pickle
import sys
from typing import Any, NamedTuple

from .. import settings
from ..entries import Entries
from ..key import TracedKey, digest_of
from ..modules import parsed
from ..outcomes import LookupResult, Outcome, Request
from ..store import RECORD
from . import NotFingerprintable, effects, reads, verifying
from .fingerprint import Fingerprint
from .trace import Trace, obstacle

_MOST_VARIANTS = 16
_WORKSPACE = "_requires_workspace_query_func"


class Record(NamedTuple):
    """What one trace did. Where it imported modules, `imports` alone is set, and the rest follows under another key."""

    imports: list[str] = []  # noqa: RUF012
    reads: "reads.Reads" = {}  # noqa: RUF012
    key: str = ""
    kernels: dict[str, Any] = {}  # noqa: RUF012
    kernel_count: int = 0
    needs_a_workspace: bool | None = None
    effects: bytes = b""


class Lookup:
    def __init__(self, request: Request, entries: Entries, trace: Trace) -> None:
        self._request, self._entries, self._trace = request, entries, trace
        self._fingerprint: Fingerprint | None = None  # None if the function cannot be fingerprinted.
        self._digest = b""
        self._place = ""  # The key under which this trace's record is, or belongs.
        self._found: Record | None = None
        self._is_a_hit = False
        self._reads: reads.Reads = {}
        self._learnt: Record | None = None
        self._pointer: tuple[str, Record] | None = None  # A record of the trace's imports, and its key.

    def find(self) -> LookupResult:
        """A direct hit, or why the function must be traced. Until its passes run, that counts as a bypass."""
        try:
            if reason := obstacle(self._trace.dsl, self._request.keywords):
                raise NotFingerprintable(reason)
            if type(os.environ) is not os._Environ:
                raise NotFingerprintable("os.environ was replaced")
            self._fingerprint, self._digest = self._trace.described(self._request.keywords)
            self._place = self._digest.hex()
            reason = self._search()
            if self._found and self._request.level == settings.DIRECT:
                if module := self._use(self._found, self._fingerprint):
                    self._is_a_hit = True
                    return LookupResult(Outcome.DIRECT, key=TracedKey(self._found.key, {}), stored_module=module)
                reason = "its entry is gone"
        except Exception as error:
            return LookupResult(Outcome.BYPASS, self._give_up(error))
        return LookupResult(Outcome.BYPASS, f"traced, as {reason}" if reason else None)

    def _give_up(self, error: Exception) -> str:
        """On any error, since a fingerprint meets any object at all, and a trace is always right."""
        self._fingerprint = None
        reason = error if isinstance(error, NotFingerprintable) else f"it could not be described: {error!r}"
        return f"traced, as {reason}"

    def _search(self) -> str | None:
        """Returns why no record fits. If a record's reads now give other values, those go into the next key to try."""
        reason = "these inputs are new"
        for _ in range(_MOST_VARIANTS):
            records = [Record(*pickle.loads(each)) for each in self._entries.all(self._place, RECORD)]
            if not records:
                return reason
            # Several folders may hold a record. If none fits, follow the one from the first folder.
            for record in reversed(records):
                now = {read: reads.again(read, self._trace.arch) for read in record.reads}
                if record.key and now == record.reads:
                    self._found = record
                    return None
            if records[0].imports:
                for name in records[0].imports:  # As the trace would.
                    importlib.import_module(name)
                self._fingerprint, self._digest = self._trace.described(self._request.keywords)
                self._place = digest_of([self._place.encode(), self._digest])
            else:
                reason = "{1} changed ({0})".format(*next(read for read in now if now[read] != records[0].reads[read]))
                self._place = digest_of([self._place.encode(), *now.values()])
        raise NotFingerprintable("what it reads keeps changing")

    def _use(self, record: Record, fingerprint: Fingerprint) -> Any:
        """Does again what the trace did, and returns its compiled module. None if that is no longer stored."""
        dsl = self._trace.dsl
        repeatable = effects.unpacked(record.effects, fingerprint)
        # Parsed now, while there is still time to trace.
        if (module := parsed(self._entries.get(record.key))) is not None:
            effects.repeat(repeatable)
            dsl.kernel_info.update(record.kernels)
            dsl.num_kernels = record.kernel_count
        return module

    def watching(self) -> contextlib.AbstractContextManager[None]:
        return reads.recorded_in(self._reads) if self._fingerprint else contextlib.nullcontext()

    def learn(self) -> str | None:
        """After the trace: makes its record, or returns why it can have none."""
        fingerprint, dsl = self._fingerprint, self._trace.dsl
        if fingerprint is None:
            return None
        try:
            if self._found is None:
                self._check_that_nothing_else_happened(fingerprint)
            if imports := [name for name in dict.fromkeys(fingerprint.unimported) if name in sys.modules]:
                fingerprint.unimported.clear()
                self._pointer = self._place, Record(imports)
                fingerprint, digest = self._trace.described(self._request.keywords, fingerprint)
                self._place = digest_of([self._place.encode(), digest])
            done = effects.packed(effects.since(fingerprint, dsl.kernel_info), fingerprint)
            self._fingerprint = fingerprint
            self._learnt = Record([], self._reads, "", dict(dsl.kernel_info), dsl.num_kernels, None, done)
        except Exception as error:
            return self._give_up(error)
        return None

    def _check_that_nothing_else_happened(self, fingerprint: Fingerprint) -> None:
        if (reads.ENVIRONMENT, reads.ALL) in self._reads:
            raise NotFingerprintable("it lists or changes the environment")
        if self._trace.described(self._request.keywords, fingerprint)[1] != self._digest:
            raise NotFingerprintable("the trace changes more than attributes of objects")

    def finish(self, key: TracedKey, compiled: Any) -> str | None:
        """After a compile that succeeded. Under `verify`, returns words for the log."""
        if self._is_a_hit and self._found and self._found.needs_a_workspace is not None:
            setattr(compiled, _WORKSPACE, self._found.needs_a_workspace)
        return (
            self._keep(self._learnt, key, compiled, self._fingerprint) if self._learnt and self._fingerprint else None
        )

    def _keep(self, record: Record, key: TracedKey, compiled: Any, fingerprint: Fingerprint) -> str | None:
        files = {(reads.FILE, path): reads.sealed(digest) for path, digest in key.files.items()}
        record = record._replace(
            reads=record.reads | files, key=key.digest, needs_a_workspace=getattr(compiled, _WORKSPACE, None)
        )
        verdict = None
        if self._found and self._request.level == settings.VERIFY:
            differences = verifying.differences(self._found, record, fingerprint)
            verdict = verifying.report(self._request.function_name, differences)
            if not differences:
                return verdict
        for place, each in filter(None, [(self._place, record), self._pointer]):
            self._entries.put(place, pickle.dumps(tuple(each), 4), RECORD)
        return verdict
