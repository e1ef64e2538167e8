"""A prototype whose last parameters, which have defaults in Python, a caller may give or leave out."""

import itertools
import math
import struct

from ..cabi.c_parameters import Scalar
from ..cabi.c_text import CParameter
from .call import Argument

# C has no defaults, and a macro cannot count arguments that hold braces. So it adds a mark that no argument can equal.
_WITH_DEFAULTS = """\
#ifdef __cplusplus
int32_t {name}({with_defaults});
#else
int32_t {name}({plain});
static inline int32_t {name}__with_defaults({widened}, ...) {{
    return {name}({chosen});
}}
#define {name}(...) {name}__with_defaults({given} {marks})
#endif"""
_LEFT_OUT = "__LDBL_MAX__"


class Defaults:
    def __init__(self, name: str, parameters: list[CParameter], of_images: list[list[Argument]]) -> None:
        self._name = name
        literals = [
            _literal(each, {argument.preset for argument in column})
            for each, *column in zip(parameters, *of_images, strict=True)
        ]
        count = len(parameters) - len(list(itertools.takewhile(bool, reversed(literals))))
        self._required = parameters[:count]
        self._optional = list(zip(parameters[count:], literals[count:], strict=True))

    def declaration(self) -> str:
        required = [each.declaration for each in self._required]
        if not self._optional:
            return f"int32_t {self._name}({', '.join(required) or 'void'});"
        chosen = [
            f"{each.name} == {_LEFT_OUT} ? {value} : ({each.c_type}){each.name}" for each, value in self._optional
        ]
        return _WITH_DEFAULTS.format(
            name=self._name,
            with_defaults=", ".join(required + [f"{each.declaration} = {value}" for each, value in self._optional]),
            plain=", ".join(required + [each.declaration for each, _ in self._optional]),
            widened=", ".join(required + [f"long double {each.name}" for each, _ in self._optional]),
            chosen=", ".join([each.name for each in self._required] + chosen),
            given="__VA_ARGS__," if required else "__VA_ARGS__ __VA_OPT__(,)",
            marks=", ".join([_LEFT_OUT] * len(self._optional)),
        )


def _literal(parameter: CParameter, presets: set[tuple[bytes, ...] | None]) -> str:
    """Empty unless it is one of C's own numbers, and the same for every arch."""
    preset, c_type = presets.pop(), parameter.c_type
    if presets or not preset or not isinstance(parameter.kind, Scalar):
        return ""
    if c_type in ("float", "double"):
        (value,) = struct.unpack(f"<{c_type[0]}", preset[0])
        special = '__builtin_nan("")' if math.isnan(value) else "-" * (value < 0) + "__builtin_inf()"
        return f"({c_type}){value if math.isfinite(value) else special}"
    if c_type.startswith("uint"):
        return f"{int.from_bytes(preset[0], 'little')}u"
    return str(int.from_bytes(preset[0], "little", signed=True)) if c_type.startswith("int") else ""
