"""Whether two tensors are the same memory, during a trace. Each function answers False where it cannot tell."""

from cutlass._mlir import ir

from cutlass_dsl_fixed.ir.arithmetic import attributes_of
from cutlass_dsl_fixed.ir.layouts import leaves, modes_at, parse, quoted_in, shape_and_stride
from cutlass_dsl_fixed.ir.program import Operation, Value, handed_in_control_flow, producer, traced_operands


def are_the_same(first: Value, second: Value) -> bool:
    """Programs often write one slice twice, as in `gemm(mma, acc[None, m, n], a, b, acc[None, m, n])`."""
    pending, seen = [(ir.Value(first), ir.Value(second))], set()
    while pending:
        pair = pending.pop()
        if pair[0] == pair[1] or pair in seen:
            continue
        seen.add(pair)
        one, other = map(producer, pair)
        if one is None or other is None or not _is_pure(one) or _summary(one, pair[0]) != _summary(other, pair[1]):
            return False
        pending += zip(traced_operands(one), traced_operands(other), strict=True)
    return True


def _is_pure(operation: Operation) -> bool:
    name = operation.name
    return name.startswith(("cute.", "arith.", "builtin.")) and "load" not in name and "alloc" not in name


def _summary(operation: Operation, result: Value) -> tuple[object, ...]:
    number = ir.OpResult(result).result_number
    return operation.name, len(operation.operands), attributes_of(operation), number, result.type


def are_apart(first: Value, second: Value) -> bool:
    """They lie in different fragments, or are slices of one tensor that start at different constant offsets."""
    first, second = ir.Value(first), ir.Value(second)
    ones, others = _fragments_under(first), _fragments_under(second)
    if ones and others and ones.isdisjoint(others):
        return True
    one, other = _constant_slice(first), _constant_slice(second)
    return bool(one and other and one[1] != other[1] and are_the_same(one[0], other[0]))


def _fragments_under(tensor: Value) -> set[Value]:
    """The allocations of which it may be a view. Empty if not all are known."""
    found, pending, seen = set(), [tensor], {tensor}
    while pending:
        value = pending.pop()
        operation = producer(value)
        if operation is not None and operation.name in ("cute.memref.alloca", "cute.mma.make_fragment"):
            found.add(value)
            continue
        if operation is not None and _is_pure(operation):
            sources = [each for each in traced_operands(operation) if _is_memory(each)]
        else:
            sources = [traced_operands(user)[index] for user, index in handed_in_control_flow(value)]
        if not sources:
            return set()
        pending += [each for each in sources if each not in seen]
        seen.update(sources)
    return found


def _is_memory(value: Value) -> bool:
    return str(value.type).startswith(("!cute.memref", "!cute.ptr"))


def _constant_slice(tensor: Value) -> tuple[Value, int] | None:
    """The tensor that was sliced, and the offset."""
    if (operation := producer(tensor)) is None or operation.name != "cute.slice":
        return None
    whole, coordinate = traced_operands(operation)
    layout = shape_and_stride(str(whole.type))
    if layout is None or "?" in f"{whole.type}{coordinate.type}":
        return None
    offset = 0
    for leaf, shape, stride in modes_at(parse(quoted_in(coordinate.type)), *layout):
        rest = leaf.number or 0
        for extent, step in zip(leaves(shape), leaves(stride), strict=True):
            rest, index = divmod(rest, int(extent.text))
            offset += index * int(step.text)
    return whole, offset
