"""`verify`: what a direct hit would have given, against what the trace gave."""

import json
import re
from typing import Any

from .fingerprint import Fingerprint
from .output import STREAMS
from .records import Record

_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
_IN_WORDS = {"key": "the program", "kernels": "the kernels' names or attributes", "returned": "its result"}


def differences(stored: Record, checked: Fingerprint, traced: Record, recorded: Fingerprint) -> list[str]:
    """Each record comes with the fingerprint by which it numbers objects."""
    then, now = _outcome(stored, checked), _outcome(traced, recorded)
    found = [_IN_WORDS.get(name, name) for name in {**now, **then} if then.get(name) != now.get(name)]
    return [*dict.fromkeys(found[:1] + [each for each in found[1:] if each != _IN_WORDS["kernels"]])]


def _outcome(record: Record, fingerprint: Fingerprint) -> dict[str, Any]:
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
