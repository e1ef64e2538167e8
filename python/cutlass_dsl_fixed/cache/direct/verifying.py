"""`verify`: what a direct hit would have given, against what the trace gave."""

from typing import TYPE_CHECKING

from ...util.messages import CuteDSLFixWarning, warn
from ..settings import SWITCH
from . import effects
from .fingerprint import Fingerprint

if TYPE_CHECKING:
    from .lookup import Record


def differences(stored: "Record", traced: "Record", fingerprint: Fingerprint) -> list[str]:
    found = []
    if stored.key != traced.key:
        found.append("the program")
    elif stored.kernels != traced.kernels:
        found.append("the kernels' names or attributes")
    if stored.effects != traced.effects:
        then, now = (_by_name(record.effects, fingerprint) for record in (stored, traced))
        found += sorted({f"the attribute {name}" for _, name, _ in then ^ now})
    return found


def _by_name(packed: bytes, fingerprint: Fingerprint) -> set[tuple[int, str, bytes]]:
    return {
        (id(owner), name, _digest(value, fingerprint)) for owner, name, value in effects.unpacked(packed, fingerprint)
    }


def _digest(value: object, fingerprint: Fingerprint) -> bytes:
    """Pickles of equal values may differ."""
    return (
        repr(sorted(value, key=repr)).encode()
        if isinstance(value, set | frozenset)
        else effects.packed([(None, "", value)], fingerprint)
    )


def report(function_name: str, found: list[str]) -> str:
    """Warns of the differences, if there are any. Returns the words for the log."""
    if not found:
        return "verified"
    warn(
        f"CuTe DSL: {SWITCH}=direct would have given a wrong result for {function_name}: it differs in "
        f"{', '.join(found)}. The traced result is used. The function depends on something that `direct` cannot "
        f"see: make that an argument, or use {SWITCH}=1.",
        CuteDSLFixWarning,
    )
    return f"direct differs in {', '.join(found)}"
