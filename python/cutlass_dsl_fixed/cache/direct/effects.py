"""The attributes that a trace sets on objects, and setting them again with no trace."""

import contextlib
import io
import pickle
from types import FunctionType
from typing import Any

from . import values
from .as_imported import ABSENT
from .fingerprint import Fingerprint

Effect = tuple[Any, str, Any]


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, fingerprint: Fingerprint) -> None:
        super().__init__(file, 4)
        self._fingerprint = fingerprint

    def persistent_id(self, value: Any) -> int | None:
        return -1 if value is ABSENT else self._fingerprint.numbers.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, fingerprint: Fingerprint) -> None:
        super().__init__(io.BytesIO(packed))
        self._fingerprint = fingerprint

    def persistent_load(self, number: int) -> Any:
        return ABSENT if number < 0 else self._fingerprint.objects[number]


def since(fingerprint: Fingerprint, kernel_names: Any) -> list[Effect]:
    """Those that can be stored. Values of the traced program, and classes made in the trace, cannot."""
    found: list[Effect] = []
    for owner in fingerprint.objects:
        if type(owner) is FunctionType and vars(owner).get("_dsl_kernel_name") in kernel_names:
            found.append((owner, "_dsl_kernel_name", vars(owner)["_dsl_kernel_name"]))
        elif (before := fingerprint.states.get(id(owner))) is not None:
            now = {**dict.fromkeys(before, ABSENT), **values.attributes_of(owner)}
            found += [(owner, name, value) for name, value in now.items() if value is not before.get(name, ABSENT)]
    storable = []
    for effect in found:
        with contextlib.suppress(Exception):  # Pickle raises whatever an object's own hooks do.
            unpacked(packed([effect], fingerprint), fingerprint)
            storable.append(effect)
    return storable


def packed(effects: list[Effect], fingerprint: Fingerprint) -> bytes:
    """Objects that the fingerprint met are stored by their numbers."""
    file = io.BytesIO()
    _Pickler(file, fingerprint).dump(effects)
    return file.getvalue()


def unpacked(effects: bytes, fingerprint: Fingerprint) -> list[Effect]:
    found: list[Effect] = _Unpickler(effects, fingerprint).load()
    return found


def repeat(effects: list[Effect]) -> None:
    for owner, name, value in effects:
        has_a_slot = type(getattr(type(owner), name, None)).__name__ == "member_descriptor"
        if value is ABSENT:
            object.__delattr__(owner, name)
        elif has_a_slot:
            object.__setattr__(owner, name, value)
        else:
            object.__getattribute__(owner, "__dict__")[name] = value
