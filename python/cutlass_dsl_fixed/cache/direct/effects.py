"""What a trace changed in the objects within its reach. Attributes are set again, and all else forces a trace."""

from typing import Any

from ...upstream.patches import ABSENT
from . import NotFingerprintable, steps, values
from .fingerprint import Fingerprint
from .stored_values import DEAD, Packer, Unpacker

# The number of an object in the fingerprint, the name of an attribute, and the packed value.
Effect = list[Any]
_KERNEL_NAME = "_dsl_kernel_name"


def of_the_trace(fingerprint: Fingerprint, packer: Packer) -> list[Effect]:
    """Raises NotFingerprintable if a hit could not repeat them all."""
    found = []
    for read, source, seen, within in fingerprint.readings:
        if read in steps.OF_THE_MACHINE or values.is_unchanged(now := read(source), seen):
            continue
        if read is not values.attributes_of:
            raise NotFingerprintable(f"it changes {steps.label(fingerprint, within)}")
        for name, value in {**dict.fromkeys(seen, ABSENT), **now}.items():
            if not values.is_same(value, seen.get(name, ABSENT)):
                packed = packer.pack_or_refuse(value, f"it sets the attribute {name} to")
                if packed is not DEAD:
                    found.append([fingerprint.numbers[id(source)], name, packed])
    return found


def kernel_names(fingerprint: Fingerprint, kernels: Any) -> list[Effect]:
    """The DSL notes on each kernel's function the name that it last got."""
    named = ((each, vars(each).get(_KERNEL_NAME)) for each in fingerprint.functions)
    return [[fingerprint.numbers[id(each)], _KERNEL_NAME, name] for each, name in named if name in kernels]


def unpacked(effects: list[Effect], fingerprint: Fingerprint, unpacker: Unpacker) -> list[tuple[Any, str, Any]]:
    """The arguments for `values.set_attribute`."""
    return [(fingerprint.objects[number], name, unpacker.unpack(packed)) for number, name, packed in effects]
