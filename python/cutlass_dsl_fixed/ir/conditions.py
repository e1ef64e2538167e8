"""The branches round an operation, and whether two of them have the same condition."""

from collections.abc import Hashable, Iterator
from typing import Any

from cutlass._mlir import ir

from . import notes
from .arithmetic import attributes_of
from .program import FUNCTIONS, Value, producer

_DEPTH = 8
_POSITIONS = tuple(f"nvvm.read.ptx.sreg.{name}" for name in ("tid", "ntid", "ctaid", "nctaid", "laneid", "cluster"))


def blocks_round(block: Any) -> Iterator[Any]:
    """The block itself and those that hold it, up to but without the function's own."""
    while (owner := block.owner.operation).name not in FUNCTIONS and owner.parent is not None:
        yield block
        block = owner.block


def branch_of(block: Any) -> tuple[Value, bool] | None:
    """For a side of an `if`, its condition and the value that this must have."""
    owner = block.owner.operation
    return (ir.Value(owner.operands[0]), block == owner.regions[0].blocks[0]) if owner.name == "scf.if" else None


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
