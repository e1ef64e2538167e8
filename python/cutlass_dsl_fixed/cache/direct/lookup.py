"""From a function to its entry with no trace, and the record that lets the next process do so."""

import contextlib
import importlib
import os
import pickle
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import settings
from ..attempt import Attempt
from ..key import TracedKey, digest_of
from ..modules import parsed
from ..store import RECORD
from . import Doubt, effects, reads, verifying
from .trace import Trace, obstacle
from .walk import Walk

_MOST_VARIANTS = 16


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
    def __init__(self, attempt: Attempt, trace: Trace) -> None:
        self._attempt, self._trace = attempt, trace
        self._walk: Walk | None = None  # None in doubt.
        self._digest = b""
        self._place = ""  # The key under which this trace's record is, or belongs.
        self._found: Record | None = None
        self._reads: reads.Reads = {}

    def hits(self) -> bool:
        with self._unless_in_doubt():
            if reason := obstacle(self._trace.dsl, self._attempt.keywords):
                raise Doubt(reason)
            if type(os.environ) is not os._Environ:
                raise Doubt("os.environ was replaced")
            self._walk, self._digest = self._trace.described(self._attempt)
            self._place = self._digest.hex()
            reason = self._search()
            if self._found and self._attempt.level == settings.DIRECT:
                if self._use(self._found, self._walk):
                    return True
                reason = "its entry is gone"
            if reason:
                self._attempt.reasons.append(f"traced, as {reason}")
        return False

    @contextlib.contextmanager
    def _unless_in_doubt(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The walk meets any object at all, and a trace is always right.
            self._walk = None
            reason = error if isinstance(error, Doubt) else f"it could not be described: {error!r}"
            self._attempt.reasons.append(f"traced, as {reason}")

    def _search(self) -> str | None:
        """A record whose reads now give other values leads on to a key made with those."""
        reason = "these inputs are new"
        for _ in range(_MOST_VARIANTS):
            records = [Record(*pickle.loads(each)) for each in self._attempt.all(self._place, RECORD)]
            if not records:
                return reason
            for record in reversed(records):  # The nearest folder's leads on.
                now = {read: reads.again(read, self._trace.arch) for read in record.reads}
                if record.key and now == record.reads:
                    self._found = record
                    return None
            if records[0].imports:
                for name in records[0].imports:  # As the trace would.
                    importlib.import_module(name)
                self._walk, self._digest = self._trace.described(self._attempt)
                self._place = digest_of([self._place.encode(), self._digest])
            else:
                reason = "{1} changed ({0})".format(*next(read for read in now if now[read] != records[0].reads[read]))
                self._place = digest_of([self._place.encode(), *now.values()])
        raise Doubt("what it reads keeps changing")

    def _use(self, record: Record, walk: Walk) -> bool:
        attempt, dsl = self._attempt, self._trace.dsl
        repeatable = effects.unpacked(record.effects, walk)
        result = attempt.get(record.key)
        # Parsed now, while there is still time to trace.
        if (module := parsed(result)) is None:
            return False
        effects.repeat(repeatable)
        dsl.kernel_info.update(record.kernels)
        dsl.num_kernels = record.kernel_count
        attempt.word, attempt.key, attempt.known = "direct", TracedKey(record.key, {}), module
        if record.needs_a_workspace is not None:
            attempt.on_success.append(lambda compiled: setattr(compiled, _WORKSPACE, record.needs_a_workspace))
        if attempt.other is not None and not attempt.other.get(record.key):
            attempt.on_success.append(lambda _: attempt.other.put(record.key, result))  # type: ignore[union-attr, arg-type]
        return True

    def watching(self) -> contextlib.AbstractContextManager[None]:
        return reads.recorded_in(self._reads) if self._walk else contextlib.nullcontext()

    def learn(self) -> None:
        walk, dsl = self._walk, self._trace.dsl
        if walk is None:
            return
        with self._unless_in_doubt():
            if self._found is None:
                self._check_that_nothing_else_happened(walk)
            pointer = None
            if imports := [name for name in dict.fromkeys(walk.unimported) if name in sys.modules]:
                walk.unimported.clear()
                pointer = self._place, Record(imports)
                walk, digest = self._trace.described(self._attempt, walk)
                self._place = digest_of([self._place.encode(), digest])
            done = effects.packed(effects.since(walk, dsl.kernel_info), walk)
            record = Record([], self._reads, "", dict(dsl.kernel_info), dsl.num_kernels, None, done)
            self._attempt.on_success.append(lambda compiled: self._keep(record, pointer, compiled, walk))

    def _check_that_nothing_else_happened(self, walk: Walk) -> None:
        if (reads.ENVIRONMENT, reads.ALL) in self._reads:
            raise Doubt("it lists or changes the environment")
        if self._trace.described(self._attempt, walk)[1] != self._digest:
            raise Doubt("the trace changes more than attributes of objects")

    def _keep(self, record: Record, pointer: tuple[str, Record] | None, compiled: Any, walk: Walk) -> None:
        attempt = self._attempt
        if attempt.key is None:
            return
        files = {(reads.FILE, path): reads.sealed(digest) for path, digest in attempt.key.files.items()}
        record = record._replace(
            reads=record.reads | files, key=attempt.key.digits, needs_a_workspace=getattr(compiled, _WORKSPACE, None)
        )
        stored = self._found if attempt.level == settings.VERIFY else None
        if stored and not verifying.report(attempt, verifying.differences(stored, record, walk)):
            return
        for place, each in filter(None, [(self._place, record), pointer]):
            attempt.put(place, pickle.dumps(tuple(each), 4), RECORD)


_WORKSPACE = "_requires_workspace_query_func"
