"""What an image's code relies on: in words for the header, and as the checks of a call."""

from collections.abc import Iterator
from typing import NamedTuple

from ...cabi.c_text import CParameter, Place, extents
from ...signature.parameters import Pointer, Scalar, Tensor
from .functions import description_of


class Rule(NamedTuple):
    subject: Place
    requirement: str
    violation: str  # A C condition that is true when the rule is broken.
    is_address: bool = False
    other: Place | None = None  # What the subject must equal.


def rules(parameters: list[CParameter], *, is_strict: bool) -> Iterator[Rule]:
    first_of: dict[int, Place] = {}
    for place, value in _parts(parameters):
        if isinstance(value, Pointer):
            if value.alignment > 1:
                violation = f"(uintptr_t){place.expression} % {value.alignment}"
                yield Rule(place, f"aligned to {value.alignment} bytes", violation, is_address=True)
            continue
        if value.divisibility > 1:
            yield Rule(place, f"a multiple of {value.divisibility}", f"{place.expression} % {value.divisibility}")
        if is_strict and value.symbol is not None and (first := first_of.setdefault(value.symbol, place)) != place:
            yield Rule(place, f"equal to {first.label}", f"{place.expression} != {first.expression}", other=first)


def _parts(parameters: list[CParameter]) -> Iterator[tuple[Place, Scalar | Pointer]]:
    for parameter in parameters:
        for place, value in parameter.values():
            if isinstance(value, Tensor):
                yield place.member("data"), value.data
                yield from extents(value, place)
            else:
                yield place, value


def comment_lines(of_archs: dict[str, list[CParameter]], level: str) -> Iterator[str]:
    archs = list(of_archs)
    yield f"For {', '.join(archs)}." + (" Its arguments are not checked." if level == "off" else "")
    needed_by: dict[tuple[str, str], list[str]] = {}
    for arch, parameters in of_archs.items():
        for rule in rules(parameters, is_strict=level == "strict"):
            needed_by.setdefault((rule.subject.label, rule.requirement), []).append(arch)
    for parameter in of_archs[archs[0]]:
        for place, value in parameter.values():
            yield f"{place.label}: {description_of(value)}"
            for (label, requirement), needing in needed_by.items():
                if f"{label}.".startswith(f"{place.label}."):
                    where = "" if needing == archs else f" on {', '.join(needing)}"
                    yield f"    {label} must be {requirement}{where}"


def checks(function: str, parameters: list[CParameter], level: str) -> Iterator[str]:
    """C statements that return an error if an argument breaks a rule."""
    if level == "off":
        return
    for each in parameters:
        if each.is_by_address and each.values():
            yield f'if (!{each.name}) return _dispatch_refuse("{function}: {each.name} is NULL");'
    for rule in rules(parameters, is_strict=level == "strict"):
        text = (
            f"{function}: {rule.subject.label} is {'%p' if rule.is_address else '%lld'}, and must be {rule.requirement}"
        )
        values = [rule.subject.expression if rule.is_address else f"(long long){rule.subject.expression}"]
        if rule.other:
            text += ", which is %lld"
            values.append(f"(long long){rule.other.expression}")
        yield f'if ({rule.violation}) return _dispatch_refuse("{text}", {", ".join(values)});'
