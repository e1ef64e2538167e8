"""Which bits of an integer can make a difference to what a program does."""

import functools

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import predicate_of
from cutlass_dsl_fixed.ir.program import Operation, Program, Value, constant, integer_width, producer_name, uses


class BitsInUse:
    """`(byte >> 4) & 15` is the same whatever fills the top bits, so it stays as it is, with no warning."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._mask = functools.cache(self._bits_of)

    def can_tell(self, operation: Operation, result: Value) -> bool:
        if operation.name == "arith.extsi":
            return self._mask(result) >> integer_width(self._program.operand(operation, 0)) != 0
        if operation.name == "arith.shrsi" and (by := constant(self._program.operand(operation, 1))) is not None:
            return self._mask(result) >> max(0, integer_width(result) - by) != 0
        return operation.name == "scf.for" or bool(uses(result))

    def _bits_of(self, value: Value, depth: int = 0) -> int:
        every, mask = (1 << integer_width(value)) - 1, 0
        for user, index in uses(value):
            name = user.name.removeprefix("arith.")
            if name == "cmpi" and (bits := self._bits_of_a_test_for_equality(user, index, value)):
                mask |= bits
                continue
            is_copy = name == "trunci" or (index == 0 and (notes.kind_of(user) or name.startswith("vector.extract")))
            if depth > 16 or not (
                is_copy or name in ("andi", "ori", "xori", "shli", "shrui", "shrsi", "extsi", "extui")
            ):
                return every
            used = self._mask(self._program.result(user), depth + 1)
            other = constant(self._program.operand(user, 1 - index)) if name.startswith(("and", "sh")) else None
            if name == "andi" and other is not None:
                used &= other
            elif name.startswith("sh"):
                if index or other is None or not 0 <= other < integer_width(value):
                    return every
                used = used >> other if name == "shli" else used << other
            # Bits above the value's own are copies of its top bit.
            mask |= used & every | ((every + 1) // 2 if used > every else 0)
        return mask

    def _bits_of_a_test_for_equality(self, compare: Operation, index: int, value: Value) -> int:
        """A widened byte equals a number below 128 or not, whichever way it was widened. 0 for any other test."""
        if producer_name(value) != "arith.extsi" or predicate_of(compare) not in ("eq", "ne"):
            return 0
        number = constant(self._program.operand(compare, 1 - index))
        narrow = (1 << integer_width(self._program.operand(value.owner, 0))) - 1
        return narrow if number is not None and 0 <= number <= narrow // 2 else 0
