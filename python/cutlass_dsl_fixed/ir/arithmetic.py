"""Adding integer operations to a traced module, on scalars and vectors alike."""

import functools
from typing import Any

from cutlass._mlir import ir
from cutlass._mlir.dialects import arith

from ..overlay.tripping import note_a_change
from .program import Operation, Value, integer_width


class Builder:
    """Adds operations at one place, in order."""

    def __init__(self, place: Any, location: Any) -> None:
        self._place, self._location = place, location

    @classmethod
    def before(cls, operation: Operation) -> "Builder":
        return cls(ir.InsertionPoint(operation), operation.location)

    def operation(self, name: str, types: list[Any], *operands: Value, **attributes: Any) -> Operation:
        note_a_change()
        return ir.Operation.create(name, types, list(operands), attributes, loc=self._location, ip=self._place)

    def value(self, name: str, result_type: Any, *operands: Value, **attributes: Any) -> Value:
        return ir.Value(self.operation(name, [result_type], *operands, **attributes).results[0])

    def arith(self, name: str, *operands: Value) -> Value:
        """One whose result has the type of its last operand."""
        return self.value(f"arith.{name}", operands[-1].type, *operands)

    def constant(self, number: int, of_type: Any) -> Value:
        if isinstance(of_type, ir.VectorType):
            return self.value("vector.broadcast", of_type, self.constant(number, of_type.element_type))
        attribute = ir.FloatAttr if isinstance(of_type, ir.FloatType) else ir.IntegerAttr
        with self._location:
            return self.value("arith.constant", of_type, value=attribute.get(of_type, number))

    def compare(self, predicate: str, left: Value, right: Value | int) -> Value:
        right = self.constant(right, left.type) if isinstance(right, int) else right
        return self.value("arith.cmpi", with_width(left, 1), left, right, predicate=comparison(predicate))

    def all_of(self, *flags: Value) -> Value:
        return functools.reduce(functools.partial(self.arith, "andi"), flags)

    def negation(self, flag: Value) -> Value:
        return self.compare("eq", flag, 0)

    def resized(self, name: str, value: Value, width: int) -> Value:
        return value if width == integer_width(value) else self.value(f"arith.{name}", with_width(value, width), value)


def with_width(value: Value, width: int) -> Any:
    """The integer type of that width and of the value's shape."""
    element = ir.IntegerType.get_signless(width)
    return ir.VectorType.get(value.type.shape, element) if isinstance(value.type, ir.VectorType) else element


def comparison(predicate: str) -> Any:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), int(arith.CmpIPredicate[predicate]))


def predicate_of(compare: Operation) -> str:
    return str(arith.CmpIPredicate(compare.attributes["predicate"].value).name)


def attributes_of(operation: Operation) -> dict[str, Any]:
    named = (operation.attributes[index] for index in range(len(operation.attributes)))
    return {each.name: each.attr for each in named}
