"""Whether two branches have the same condition."""

from collections.abc import Hashable
from typing import Any

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir import notes
from cutlass_dsl_fixed.ir.arithmetic import attributes_of
from cutlass_dsl_fixed.ir.program import Value, blocks_round, branch_of, producer

_DEPTH = 8
_POSITIONS = tuple(f"nvvm.read.ptx.sreg.{name}" for name in ("tid", "ntid", "ctaid", "nctaid", "laneid", "cluster"))


def condition_of(block: Any) -> Hashable:
    """Equal for two blocks of which both run or neither. None for any block but a side of an `if`."""
    return (branch := branch_of(block)) and (_formula(branch[0], _DEPTH), branch[1])


def conditions_round(block: Any) -> set[Hashable]:
    return set(map(condition_of, blocks_round(block))) - {None}


def _formula(value: Value, depth: int) -> Hashable:
    """Two loads may differ, so anything but arithmetic and the thread's position equals only itself."""
    operation = producer(value)
    if notes.kind_of(operation):
        return _formula(ir.Value(value.owner.operands[0]), depth)
    if not depth or operation is None or not operation.name.startswith(("arith.", *_POSITIONS)):
        return hash(value)
    operands = (_formula(ir.Value(each), depth - 1) for each in operation.operands)
    kind = operation.name, ir.OpResult(value).result_number, str(value.type)
    return (*kind, *map(str, attributes_of(operation).values()), *operands)
