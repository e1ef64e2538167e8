"""A slice, a tile or a `domain_offset` that lies more than 2**31 elements into a tensor has the wrong address.

The compiler multiplies a coordinate by a stride in 32 bits unless one of them has 64, and adds the products likewise.
So the operation gets a 64-bit copy of its coordinate, which the program never sees. That would slow down loops over
single elements, so those get it only where the tensor's type says that it is large.
"""

from contextvars import ContextVar
from typing import Any

from cutlass_dsl_fixed.ir.layouts import LEAF, Leaf, quoted_in
from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.upstream.fix_log import log_change

from .overflow import Access, leaves_to_widen

CHANGES_RESULTS = True

_OPERATIONS = "cutlass._mlir.dialects._cute_ops_gen"
_GENERIC_AND_GLOBAL = (0, 1)  # Address spaces.
_being_offset: ContextVar[Any] = ContextVar("being_offset", default=None)


@wraps(f"{_OPERATIONS}:SliceOp.__init__")
def widen_a_slice(self: Any, input: Any, coord: Any, *, original: Original, **options: Any) -> None:
    original(self, input, _widened(Access.SLICE, input, coord, options), **options)


@wraps(f"{_OPERATIONS}:LocalTileOp.__init__")
def widen_a_tile(self: Any, input: Any, tile: Any, coord: Any, *, original: Original, **options: Any) -> None:
    original(self, input, tile, _widened(Access.TILE, input, coord, options, tile), **options)


@wraps(f"{_OPERATIONS}:MemRefLoadOp.__init__")
def widen_a_load(self: Any, src: Any, coord: Any, *, original: Original, **options: Any) -> None:
    original(self, src, _widened(Access.ELEMENT, src, coord, options), **options)


@wraps(f"{_OPERATIONS}:MemRefStoreOp.__init__")
def widen_a_store(self: Any, dst: Any, coord: Any, value: Any, *, original: Original, **options: Any) -> None:
    original(self, dst, _widened(Access.ELEMENT, dst, coord, options), value, **options)


@wraps("cutlass.cute.tensor:domain_offset")
def note_the_tensor(coord: Any, tensor: Any, *, original: Original, **where: Any) -> Any:
    """It calls `crd2idx`, whose result must keep its type where the program calls that itself."""
    token = _being_offset.set(getattr(tensor, "value", None))
    try:
        return original(coord, tensor, **where)
    finally:
        _being_offset.reset(token)


@wraps(f"{_OPERATIONS}:Crd2IdxOp.__init__")
def widen_an_offset(self: Any, coord: Any, layout: Any, *, original: Original, **options: Any) -> None:
    original(self, _widened(Access.OFFSET, _being_offset.get(), coord, options), layout, **options)


def _widened(access: Access, tensor: Any, coord: Any, options: dict[str, Any], tile: Any = None) -> Any:
    of_type = getattr(tensor, "type", None)
    if getattr(of_type, "address_space", None) not in _GENERIC_AND_GLOBAL:
        return coord
    tiling = () if tile is None else (str(tile.type), str(options.get("proj") or ""))
    chosen = leaves_to_widen(access, str(of_type), str(coord.type), *tiling)
    if not chosen or getattr(coord.owner, "name", "") != "cute.make_coord":
        return coord
    log_change("wide-addresses", "computes an address in 64 bits")
    return _copy_in_64_bits(coord, chosen, {name: options.get(name) for name in ("loc", "ip")})


def _copy_in_64_bits(coord: Any, chosen: frozenset[int], where: dict[str, Any]) -> Any:
    from cutlass._mlir import ir
    from cutlass._mlir.dialects import cute

    def add(name: str, result_type: Any, *operands: Any, **attributes: Any) -> Any:
        return ir.Operation.create(name, [result_type], list(operands), attributes, **where).result

    i32, i64 = map(ir.IntegerType.get_signless, (32, 64))
    text, run_time = quoted_in(coord.type), iter(coord.owner.operands)
    texts, operands = [], []
    for position, each in enumerate(LEAF.findall(text)):
        value = next(run_time) if each[0] == "?" else None
        if position in chosen:
            leaf = Leaf(each, position)
            if value is None:
                value = add("arith.constant", i32, value=ir.IntegerAttr.get(i32, leaf.number))
            elif value.type != i32:
                if not isinstance(value.type, cute.IntTupleType):
                    value = add("cute.make_int_tuple", ir.Type.parse(f'!cute.int_tuple<"{each}">'), value)
                value = add("cute.get_scalars", i32, value)
            # Not `extsi`, which other fixes would take for a cast that the program wrote.
            value = add("arith.index_cast", i64, add("arith.index_cast", ir.IndexType.get(), value))
            each = "?{i64}"
            if leaf.divisor > 1:  # The result's alignment follows from it.
                value = add("cute.assume", cute.ConstrainedIntType.get(leaf.divisor, 64), value)
                each = f"?{{i64 div={leaf.divisor}}}"
        texts.append(each)
        operands += [] if value is None else [value]
    wide = LEAF.sub(lambda _: texts.pop(0), text)
    return add("cute.make_coord", ir.Type.parse(f'!cute.coord<"{wide}">'), *operands)
