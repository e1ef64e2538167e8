"""The record of one trace, as it is stored, and the search for the one whose inputs are unchanged.

A record lies under the digest of the call. If one of its steps now gives another digest, the search goes on under a key
made from that. So a function may have any number of records, and a search reads only a few.
"""

import json
from typing import Any, NamedTuple

from ..digests import digest_of
from ..failures import report
from ..store.directory import RECORD
from ..store.entries import Entries
from . import NotFingerprintable, steps
from .fingerprint import Fingerprint

_VERSION = 2
_MOST_READ = 64  # Records in one search.
_MOST_CALLS = 32  # Of one function, that are kept to explain a miss.


class TraceRecord(NamedTuple):
    """Plain data. stored_values.py has the form of what is packed."""

    steps: list[steps.Step]
    digests: list[str]  # One for each step.
    key: str  # Of the result of the passes.
    attributes: list[Any]  # That the trace set.
    kernel_names: list[Any]
    events: Any  # Packed: what it printed and warned of.
    returned: Any  # Packed: the result of a call of a `@cute.jit` function.
    kernels: Any  # Packed: their names and attributes.
    kernel_count: int
    findings: dict[str, Any]  # What our fixes learnt from it.
    used_of_the_dsl: dict[str, list[str]]  # For such a call, the names that it used in each module and class.
    needs_a_workspace: bool | None = None


class Search(NamedTuple):
    place: str  # The key under which the record is, or belongs.
    record: TraceRecord | None = None
    fingerprint: Fingerprint | None = None  # Which has taken the record's steps.
    changed: str | None = None  # With no record, the input by which the nearest one differs.


def put(entries: Entries, place: str, record: TraceRecord) -> None:
    entries.put(place, _dumped(record), RECORD)


def search(entries: Entries, place: str, call: Fingerprint) -> Search:
    """call: it has described the call and taken no step, and is left so."""
    fingerprint = call.copy()
    taken: list[steps.Step] = []
    digests: list[str] = []
    places: list[tuple[str, str | None]] = [(place, None)]
    first_gap = None
    for _ in range(_MOST_READ):
        place, changed = places.pop()
        further = []
        for record in [TraceRecord(*each) for each in _loaded(entries, place)]:
            if record.steps[: len(taken)] != taken:
                fingerprint, taken, digests = call.copy(), [], []
            index = _first_difference(record, fingerprint, taken, digests)
            if index is None:
                return Search(place, record, fingerprint)
            step = record.steps[index]
            next_place = digest_of([place.encode(), json.dumps([step, digests[index]]).encode()])
            further.append((next_place, steps.label(fingerprint, step)))
        # Several folders may hold a record. Follow the one from the first folder first.
        places += reversed(dict.fromkeys(further))
        if not further:
            first_gap = first_gap or Search(place, changed=changed)
        if not places:
            break
    return first_gap or Search(place, changed=changed)


def _first_difference(
    record: TraceRecord, fingerprint: Fingerprint, taken: list[Any], digests: list[str]
) -> int | None:
    """taken, digests: of the record's first steps, which the fingerprint has taken. They grow with it."""
    if digests != record.digests[: len(digests)]:
        return next(index for index, digest in enumerate(digests) if digest != record.digests[index])
    for index in range(len(taken), len(record.steps)):
        taken.append(step := record.steps[index])
        try:
            digests.append(steps.take(fingerprint, step))
        except Exception as error:  # It has become something that cannot be described. The trace will say what.
            if not isinstance(error, NotFingerprintable):
                report(error)
            digests.append("")
        if digests[index] != record.digests[index]:
            return index
    return None


def remember_the_call(entries: Entries, function: str, parts: dict[str, str]) -> None:
    """parts: the named digests of a call that now has a record."""
    known = [each for each in _calls(entries, function) if each != _brief(parts)]
    entries.put(_place_of_the_calls(function), _dumped([_brief(parts), *known][:_MOST_CALLS]), RECORD)


def why_the_call_is_new(entries: Entries, function: str, parts: dict[str, str]) -> str:
    """One difference may renumber the objects that follow it, so only the first is named."""
    now = _brief(parts)
    differences = [
        [name for name in {**now, **known} if now.get(name) != known.get(name)] for known in _calls(entries, function)
    ]
    if not differences:
        return "no trace of this function is recorded"
    nearest = min(differences, key=len)
    return f"{nearest[0]} changed" if nearest else "its record is gone"


def _brief(parts: dict[str, str]) -> dict[str, str]:
    return {name: digest[:6] for name, digest in parts.items()}


def _place_of_the_calls(function: str) -> str:
    return digest_of([b"calls", function.encode(errors="backslashreplace")])


def _calls(entries: Entries, function: str) -> list[dict[str, str]]:
    return [call for calls in _loaded(entries, _place_of_the_calls(function)) for call in calls]


def _dumped(content: Any) -> bytes:
    return f"{_VERSION}\n{json.dumps(content, separators=(',', ':'))}".encode()


def _loaded(entries: Entries, place: str) -> list[Any]:
    """One from each folder. One of another version reads as absent."""
    found = (payload.partition(b"\n") for payload in entries.all(place, RECORD))
    return [json.loads(content) for version, _, content in found if version == b"%d" % _VERSION]
