"""From a function to its entry with no trace, and the record that lets the next process do so."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ... import settings
from ...upstream.compilation import Compilation
from ..entries import Entries
from ..key import TracedKey, digest_of
from ..modules import is_bytecode
from ..outcomes import LookupResult, Outcome, Request
from . import NotFingerprintable, as_imported, effects, output, records, steps, values, verifying
from .fingerprint import Fingerprint
from .recorder import Recorder, reason_for
from .records import Record
from .stored_values import Packer, Unpacker
from .trace import Described, Trace, obstacle

_WORKSPACE = "_requires_workspace_query_func"


class Lookup:
    """`find` comes first. After a hit `repeat_the_output` follows, and otherwise `recording` and `learn`."""

    def __init__(self, request: Request, entries: Entries, compilation: Compilation, trace: Trace) -> None:
        self._request, self._entries, self._compilation, self.trace = request, entries, compilation, trace
        self._is_a_call = compilation.compiler is None
        self.call: Described | None = None  # None if the call cannot be fingerprinted.
        self.is_refused = False  # For something that the function has or does.
        self.digest = ""  # Of the call.
        self._search = records.Search("")
        self._recorder: Recorder | None = None
        # These four are of the record that was found or made.
        self.record: Record | None = None
        self.fingerprint: Fingerprint | None = None
        self.events: list[output.Event] = []
        self.returned: Any = None

    def find(self) -> LookupResult:
        """A direct hit, or why the function must be traced. Until its passes run, that counts as a bypass."""
        if reason := obstacle(self.trace.dsl, self._request.keywords):
            return LookupResult(Outcome.BYPASS, f"traced, as {reason}")
        fingerprint = Fingerprint()
        try:
            self.call = self.trace.described(fingerprint, self._request.keywords, is_a_call=self._is_a_call)
        except Exception as error:  # A fingerprint meets any object at all, and a trace is always right.
            self.is_refused = True
            return LookupResult(Outcome.BYPASS, f"traced, as {reason_for(error, fingerprint)}")
        self.digest = digest_of([repr(self.call.parts).encode(errors="backslashreplace")])
        _, record, checked, changed = self._search = records.search(self._entries, self.digest, fingerprint)
        if record is None or checked is None:
            reason = changed and f"{changed} changed"
            reason = reason or records.why_the_call_is_new(self._entries, self._request.function_name, self.call.parts)
        elif self._request.level == settings.VERIFY:
            return LookupResult(Outcome.BYPASS)
        else:
            try:
                return self._use(record, checked)
            except Exception as error:
                reason = reason_for(error, None)
        return LookupResult(Outcome.BYPASS, f"traced, as {reason}")

    def _use(self, record: Record, fingerprint: Fingerprint) -> LookupResult:
        """Does again what the trace did, but only once nothing can fail."""
        unpacker = Unpacker(fingerprint)
        attributes = effects.unpacked(record.attributes + record.kernel_names, fingerprint, unpacker)
        returned, kernels, events = map(unpacker.unpack, (record.returned, record.kernels, record.events))
        events = [*map(output.absolute, events)]
        if output.would_raise(events):
            raise NotFingerprintable("a filter turns one of its warnings into an error")
        if not is_bytecode(module := self._entries.get(record.key)):
            raise NotFingerprintable("its entry is gone")
        for each in attributes:
            values.set_attribute(*each)
        self.trace.dsl.kernel_info.update(kernels)
        self.trace.dsl.num_kernels = record.kernel_count
        self._compilation.findings.update(record.findings)
        self.record, self.fingerprint, self.events, self.returned = record, fingerprint, events, returned
        return LookupResult(Outcome.DIRECT, key=TracedKey(record.key, {}), stored_module=module)

    def repeat_the_output(self) -> None:
        output.repeat(self.events)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        if self.call is None or not self._search.place:
            yield
            return
        self._recorder = Recorder(self.call.fingerprint.copy(), with_places=self.call.with_places)
        with self._recorder.recording():
            yield

    def end_the_users_code(self) -> None:
        if self._recorder:
            self._recorder.hear_only_output()

    def learn(self, returned: Any) -> str | None:
        """After the trace: makes its record, or returns why it can have none."""
        if (recorder := self._recorder) is None:
            return None
        try:
            recorder.finish({name: value for (_, name), value in self._compilation.reads.items()}, self.trace.arch)
            self.record = self._record_of(recorder, returned if self._is_a_call else None)
        except Exception as error:
            self.is_refused = True
            return f"traced, as {reason_for(error, None)}"
        self.fingerprint, self.events, self.returned = recorder.fingerprint, recorder.events, returned
        return None

    def _record_of(self, recorder: Recorder, returned: Any) -> Record:
        fingerprint, dsl = recorder.fingerprint, self.trace.dsl
        if patch := as_imported.first_change_since(fingerprint.patches):
            raise NotFingerprintable(f"it changes {patch.place}.{patch.name}")
        packer = Packer(fingerprint)
        attributes = effects.of_the_trace(fingerprint, packer)
        packer.has_met_a_dead_value = False
        returned = packer.pack_or_refuse(returned, "it returns")
        if packer.has_met_a_dead_value:
            raise NotFingerprintable("it returns a value of the traced program")
        kernels = packer.pack(tuple(dsl.kernel_info.items()))
        # Last, since a warning that the DSL gives only once would renumber what is packed after it, and fail `verify`.
        events = tuple(output.relative_to(fingerprint.ran, each) for each in recorder.events)
        return Record(
            steps=recorder.steps,
            digests=recorder.digests,
            key="",
            attributes=attributes,
            kernel_names=effects.kernel_names(fingerprint, dsl.kernel_info),
            events=packer.pack_or_refuse(events, "it gives a warning that holds"),
            returned=returned,
            kernels=kernels,
            kernel_count=dsl.num_kernels,
            findings=self._compilation.findings,
            used_of_the_dsl=recorder.used_of_the_dsl() if self._is_a_call else {},
        )

    def finish(self, key: TracedKey, compiled: Any) -> list[str] | None:
        """After a compile that succeeded. Under `verify`, returns how a stored record differs, if there is one."""
        if self.record is None or self.fingerprint is None:
            return None
        if self._recorder:
            return self._keep(self.record, self.fingerprint, key, getattr(compiled, _WORKSPACE, None))
        if self.record.needs_a_workspace is not None:
            setattr(compiled, _WORKSPACE, self.record.needs_a_workspace)
        return None

    def _keep(self, record: Record, fingerprint: Fingerprint, key: TracedKey, workspace: Any) -> list[str] | None:
        record = record._replace(key=key.digest, needs_a_workspace=workspace)
        for path, digest in key.files.items():
            record.steps.append(step := (steps.FILE, path))
            record.digests.append(steps.take(fingerprint, step))
            if fingerprint.readings[-1][2] != digest:  # It changed while the passes ran.
                self.record = None
                return None
        place, stored, checked, _ = self._search
        differences = None
        if stored and checked and self._request.level == settings.VERIFY:
            differences = verifying.differences(stored, checked, record, fingerprint)
        if differences != []:
            records.put(self._entries, place, record)
        if self.call and place == self.digest and not stored:
            records.remember_the_call(self._entries, self._request.function_name, self.call.parts)
        return differences
