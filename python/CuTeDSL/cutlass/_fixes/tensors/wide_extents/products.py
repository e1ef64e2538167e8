"""`cute.size` and `cute.product` of 32-bit extents, which wrap."""

import ast
import contextlib
import functools
import math
import operator
import re
from collections.abc import Iterator
from typing import Any

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir.arithmetic import attributes_of
from cutlass_dsl_fixed.ir.program import Operation, Program, Value, following, operand_types, place_a_bookmark
from cutlass_dsl_fixed.signature.arguments import leaves

_RUN_TIME = -1


def can_wrap(product: Value) -> bool:
    """From the types alone, which emits no operation."""
    if "?" not in str(product.type) or "i64" in str(product.type):
        return False
    # The last layout in the type is the one that has the shape, as in `!cute.memref<f32, gmem, "(?,8):(8,1)">`.
    quoted = re.findall(r'"(.*?)"', str(operand_types(product.owner)[0]))[-1]
    shape = re.sub(r"\?(\{.*?\})?", str(_RUN_TIME), quoted.rpartition(" o ")[2].partition(":")[0])
    nested = _in_mode(ast.literal_eval(shape.replace(")", ",)").replace("(,)", "()")), product.owner)
    factors = [each for each, _ in leaves(nested)]
    return factors.count(_RUN_TIME) > 1 or abs(math.prod(factors)) > 1


@contextlib.contextmanager
def in_64_bits(program: Program, product: Value) -> Iterator[Value]:
    """The true product. What computes it is taken out again afterwards, unless something has come to use it."""
    from cutlass import Int64, cute
    from cutlass.cute.core import _unpack_x_tuple

    operation = product.owner.operation
    with ir.InsertionPoint(operation), operation.location:
        bookmark = place_a_bookmark()
        operand = operation.operands[0]
        shape = operand.shape if hasattr(operand, "shape") else _unpack_x_tuple(operand)
        whole = functools.reduce(operator.mul, map(Int64, cute.flatten_to_tuple(_in_mode(shape, operation)))).ir_value()
    added = [bookmark]
    while (each := following(added[-1])) != operation:
        added.append(each)
    yield ir.Value(whole)
    for each in reversed(added):
        if not any(list(result.uses) for result in program.results(each)):
            each.erase()


def _in_mode(shape: Any, operation: Operation) -> Any:
    for index in attributes_of(operation).get("mode", ()):
        shape = shape[index] if isinstance(shape, tuple) else shape
    return shape
