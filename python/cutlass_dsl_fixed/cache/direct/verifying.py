"""`verify`: what a direct hit would have given, against what the trace gave."""

import json
import re
from typing import Any

from ...settings import CACHE
from .. import CacheVerifyError
from ..compiled.query import Query
from .fingerprint import Fingerprint
from .trace_output import STREAMS
from .trace_records import TraceRecord

_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
_IN_WORDS = {"key": "the program", "kernels": "the kernels' names or attributes", "returned": "its result"}


def conclude(query: Query, found: list[str] | None) -> None:
    """found: the differences from a stored record, or None if there was none to check."""
    if query.entry_point_differs:
        found = [*(found or ()), "the TVM-FFI entry point"]
    if found == []:
        query.note("verified")
    elif found:
        query.counts = True
        query.note(f"direct differs in {', '.join(found)}")
        raise error_for(query.function_name, found)


def error_for(function_name: str, found: list[str]) -> CacheVerifyError:
    return CacheVerifyError(
        f"{CACHE}=direct would have given a wrong result for {function_name}: it differs in {', '.join(found)}. "
        f"The function depends on something that `direct` cannot see: make that an argument, or use {CACHE}=1."
    )


def differences(stored: TraceRecord, checked: Fingerprint, traced: TraceRecord, recorded: Fingerprint) -> list[str]:
    """Each record comes with the fingerprint by which it numbers objects."""
    then, now = _outcome(stored, checked), _outcome(traced, recorded)
    found = [_IN_WORDS.get(name, name) for name in {**now, **then} if then.get(name) != now.get(name)]
    return [*dict.fromkeys(found[:1] + [each for each in found[1:] if each != _IN_WORDS["kernels"]])]


def _outcome(record: TraceRecord, fingerprint: Fingerprint) -> dict[str, Any]:
    """Warnings are left out, since the DSL gives some only once in a process."""

    def comparable(packed: Any) -> Any:
        if type(packed) is not list:
            return packed
        return id(fingerprint.objects[packed[1]]) if packed[0] == "known" else [*map(comparable, packed)]

    found = {name: comparable(getattr(record, name)) for name in _IN_WORDS} | record.findings
    for number, name, packed in record.attributes:
        found.setdefault(f"the attribute {name}", {})[id(fingerprint.objects[number])] = comparable(packed)
    printed = [event[1:] for event in record.events[1:] if event[1] in STREAMS]
    return found | {"what it prints": _ADDRESS.sub("", json.dumps(printed))}
