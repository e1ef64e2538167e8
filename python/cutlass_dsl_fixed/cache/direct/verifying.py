"""`verify`: what a direct hit would have given, against what the trace gave."""

from typing import TYPE_CHECKING

from ...util.messages import CuteDSLFixWarning, warn
from ..attempt import Attempt
from ..settings import SWITCH
from . import effects
from .walk import Walk

if TYPE_CHECKING:
    from .lookup import Record


def differences(stored: "Record", traced: "Record", walk: Walk) -> list[str]:
    found = ["the program"] * (stored.key != traced.key)
    found += ["the kernels' names or attributes"] * (stored.kernels != traced.kernels and not found)
    if stored.effects != traced.effects:
        then, now = (_by_name(record.effects, walk) for record in (stored, traced))
        found += sorted({f"the attribute {name}" for _, name, _ in then ^ now})
    return found


def _by_name(packed: bytes, walk: Walk) -> set[tuple[int, str, bytes]]:
    return {(id(owner), name, _digest(value, walk)) for owner, name, value in effects.unpacked(packed, walk)}


def _digest(value: object, walk: Walk) -> bytes:
    """Pickles of equal values may differ."""
    return (
        repr(sorted(value, key=repr)).encode()
        if isinstance(value, set | frozenset)
        else effects.packed([(None, "", value)], walk)
    )


def report(attempt: Attempt, found: list[str]) -> bool:
    """Returns whether there was anything to report."""
    if not found:
        attempt.reasons += ["verified"] * ("verified" not in attempt.reasons)
        return False
    attempt.reasons.append(f"direct differs in {', '.join(found)}")
    warn(
        f"CuTe DSL: {SWITCH}=direct would have given a wrong result for {attempt.function}: it differs in "
        f"{', '.join(found)}. The traced result is used. The function depends on something that `direct` cannot "
        f"see: make that an argument, or use {SWITCH}=1.",
        CuteDSLFixWarning,
    )
    return True
