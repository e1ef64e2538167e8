"""From a function to its entry with no trace, and the record that lets the next process do so."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from ... import settings
from ...upstream.compilation import Compilation
from ...upstream.stages import Tracing
from ..compiled.key import TracedKey
from ..compiled.query import Query, StoredModule
from ..digests import digest_of
from . import (
    NotFingerprintable,
    call_inputs,
    effects,
    installed,
    memos,
    steps,
    trace_output,
    trace_records,
    values,
    verifying,
)
from .fingerprint import Fingerprint
from .recorder import Recorder, reason_for
from .stored_values import Packer, Unpacker
from .trace_records import TraceRecord

_WORKSPACE = "_requires_workspace_query_func"
_MAY_SEE_THE_MODULE = re.compile(r"\.compiler|\.compile_backend|DSL\..*(compile|jit|mlir)")  # Of patches.


class Lookup:
    """`skip_the_trace` comes first. If that gives no result, `recording` and `learn` follow. `finish` comes last."""

    def __init__(self, compilation: Compilation, query: Query, tracing: Tracing) -> None:
        self.query, self.tracing = query, tracing
        # Not the compilation itself, which holds this object: a cycle would keep its compiled function alive.
        self._keywords, self._findings, self._reads = compilation.keywords, compilation.findings, compilation.reads
        self._is_a_call = compilation.compiler is None
        self.call: call_inputs.DescribedCall | None = None  # None if the call cannot be fingerprinted.
        self.is_refused = False  # For something that the function has or does.
        self.is_finished = False
        self._digest = ""  # Of the call.
        self._search = trace_records.Search("")
        self.recorder: Recorder | None = None
        # These four are of the record that was found or made.
        self.record: TraceRecord | None = None
        self.fingerprint: Fingerprint | None = None
        self.events: list[trace_output.Event] = []
        self.returned: Any = None

    def skip_the_trace(self) -> None:
        """On a direct hit, gives the tracing its result."""
        from cutlass._mlir import ir

        tracing, bytecode, dsl_key = self.tracing, None, None
        with self.query.entries.may_fail():
            bytecode = self.find()
        if not (bytecode and self.record and self.fingerprint):
            return
        if self._is_a_call:
            parts = self._digest, self.record.key, repr(tracing.options.get("extra_link_libs"))
            dsl_key = digest_of(each.encode(errors="backslashreplace") for each in parts)
        empty = ir.Module.create(loc=tracing.dsl.get_ir_location(tracing.options.get("location")))
        is_watched = any(_MAY_SEE_THE_MODULE.search(f"{each.place}.{each.name}") for each in self.fingerprint.patches)
        self.query.resume(StoredModule(self.record.key, bytecode, empty, is_watched))
        trace_output.repeat(self.events)
        tracing.result = empty, dsl_key, self.returned

    def find(self) -> bytes | None:
        """The stored result of the passes. Otherwise it notes why the function must be traced."""
        query, fingerprint = self.query, Fingerprint()
        if reason := call_inputs.obstacle(self.tracing.dsl, self._keywords):
            query.note(f"traced, as {reason}")
            return None
        try:
            self.call = call_inputs.described(self.tracing, fingerprint, self._keywords, is_a_call=self._is_a_call)
        except Exception as error:  # A fingerprint meets any object at all, and a trace is always right.
            self.is_refused = True
            query.note(f"traced, as {reason_for(error, fingerprint)}")
            return None
        self._digest = digest_of([repr(self.call.parts).encode(errors="backslashreplace")])
        _, record, checked, changed = self._search = trace_records.search(query.entries, self._digest, fingerprint)
        if record is None or checked is None:
            reason = changed and f"{changed} changed"
            reason = reason or trace_records.why_the_call_is_new(query.entries, query.function_name, self.call.parts)
            query.note(f"traced, as {reason}")
        elif query.level != settings.VERIFY:
            try:
                return self._use(record, checked)
            except Exception as error:
                query.note(f"traced, as {reason_for(error, None)}")
        return None

    def _use(self, record: TraceRecord, fingerprint: Fingerprint) -> bytes:
        """Does again what the trace did, but only once nothing can fail."""
        for step in record.steps:  # Later code would find the entry, even after a change to what it was made from.
            if step[0] == steps.MEMO_ENTRIES and not memos.holds(fingerprint.objects[step[1]], step[3]):
                raise NotFingerprintable(f"it fills {steps.label(fingerprint, step)}")
        unpacker = Unpacker(fingerprint)
        attributes = effects.unpacked(record.attributes + record.kernel_names, fingerprint, unpacker)
        returned, kernels, events = map(unpacker.unpack, (record.returned, record.kernels, record.events))
        events = [*map(trace_output.absolute, events)]
        if trace_output.would_raise(events):
            raise NotFingerprintable("a filter turns one of its warnings into an error")
        if not (bytecode := self.query.find_module(record.key)):
            raise NotFingerprintable("its entry is gone")
        for each in attributes:
            values.set_attribute(*each)
        self.tracing.dsl.kernel_info.update(kernels)
        self.tracing.dsl.num_kernels = record.kernel_count
        self._findings.update(record.findings)
        self.record, self.fingerprint, self.events, self.returned = record, fingerprint, events, returned
        return bytecode

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self.call and self._search.place:
                with self.query.entries.may_fail():
                    recorder = Recorder(self.call.fingerprint.copy(), with_places=self.call.with_places)
                    stack.enter_context(recorder.recording())
                    self.recorder = recorder
            yield

    def learn(self, returned: Any) -> None:
        """After the trace: makes its record, or notes why it can have none."""
        if (recorder := self.recorder) is None:
            return
        try:
            recorder.finish({name: value for (_, name), value in self._reads.items()}, self.tracing.arch)
            self.record = self._record_of(recorder, returned if self._is_a_call else None)
        except Exception as error:
            self.is_refused = True
            self.query.reasons = [f"traced, as {reason_for(error, None)}"]  # It is why no record was found, too.
        else:
            self.fingerprint, self.events, self.returned = recorder.fingerprint, recorder.events, returned
            if recorder.ordered_set:
                self.query.reasons = [f"traced, as it may depend on the order of {recorder.ordered_set}"]

    def _record_of(self, recorder: Recorder, returned: Any) -> TraceRecord:
        fingerprint, dsl = recorder.fingerprint, self.tracing.dsl
        if patch := installed.first_patch_since(fingerprint.patches):
            raise NotFingerprintable(f"it changes {patch.place}.{patch.name}")
        packer = Packer(fingerprint)
        attributes = effects.of_the_trace(fingerprint, packer)
        packer.has_met_a_dead_value = False
        returned = packer.pack_or_refuse(returned, "it returns")
        if packer.has_met_a_dead_value:
            raise NotFingerprintable("it returns a value of the traced program")
        kernels = packer.pack(tuple(dsl.kernel_info.items()))
        # Last, since a warning that the DSL gives only once would renumber what is packed after it, and fail `verify`.
        events = tuple(trace_output.relative_to(fingerprint.ran, each) for each in recorder.events)
        return TraceRecord(
            steps=recorder.steps,
            digests=recorder.digests,
            key="",
            attributes=attributes,
            kernel_names=effects.kernel_names(fingerprint, dsl.kernel_info),
            events=packer.pack_or_refuse(events, "it gives a warning that holds"),
            returned=returned,
            kernels=kernels,
            kernel_count=dsl.num_kernels,
            findings=self._findings,
            used_of_the_dsl=recorder.used_of_the_dsl() if self._is_a_call else {},
        )

    def finish(self, compiled: Any) -> None:
        """After a compile that succeeded. Under `verify` it raises if a direct hit would have been wrong."""
        self.is_finished, differences = True, None
        if self.record and self.fingerprint and (key := self.query.key):
            with self.query.entries.may_fail():
                if self.recorder:
                    differences = self._keep(self.record, self.fingerprint, key, getattr(compiled, _WORKSPACE, None))
                elif self.record.needs_a_workspace is not None:
                    setattr(compiled, _WORKSPACE, self.record.needs_a_workspace)
        verifying.conclude(self.query, differences)

    def _keep(self, record: TraceRecord, fingerprint: Fingerprint, key: TracedKey, workspace: Any) -> list[str] | None:
        """Under `verify`, returns how a stored record differs, if there is one."""
        record = record._replace(key=key.digest, needs_a_workspace=workspace)
        for path, digest in key.files.items():
            record.steps.append(step := (steps.FILE, path))
            record.digests.append(steps.take(fingerprint, step))
            if fingerprint.readings[-1][2] != digest:  # It changed while the passes ran.
                self.record = None
                return None
        if self.recorder and self.recorder.ordered_set:
            return None
        place, stored, checked, _ = self._search
        differences = None
        if stored and checked and self.query.level == settings.VERIFY:
            differences = verifying.differences(stored, checked, record, fingerprint)
        if differences != []:
            trace_records.put(self.query.entries, place, record)
        if self.call and place == self._digest and not stored:
            trace_records.remember_the_call(self.query.entries, self.query.function_name, self.call.parts)
        return differences
