"""The refusal of an argument."""

from cutlass_dsl_fixed.settings import DISABLE


class MismatchError(Exception):
    """Cheap to raise, since another grouping of the argument may yet fit. The caller gets the DSL's own error."""

    fix = "checked-arguments"

    def __init__(self, name: str, compiled: str, given: str, way_out: str = "") -> None:
        way_out = way_out or "Pass what was compiled, or compile again for this argument."
        super().__init__(f"argument `{name}` was compiled {compiled}, and is given {given}. {way_out}")

    def __str__(self) -> str:
        return f"{super().__str__()} {DISABLE}={self.fix} disables this check."


class ScalarMismatchError(MismatchError):
    fix = "scalar-arguments"


def in_words(value: object) -> str:
    kind = type(value).__name__.lstrip("_")
    if value is None or isinstance(value, int | float | str):
        return repr(value)
    return f"a {kind} of {len(value)}" if isinstance(value, tuple | list) else f"an object of type {kind}"
