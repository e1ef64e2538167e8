"""Which numbers of a coordinate can take an offset past 32 bits, as far as the types tell."""

import enum
import functools
from collections.abc import Iterator

from cutlass_dsl_fixed.ir.layouts import Leaf, Tree, leaves, modes_at, parse, quoted_in, shape_and_stride

_INT32_MAX = 2**31 - 1
_INT64_MAX = 2**63 - 1


class Access(enum.IntEnum):
    SLICE = enum.auto()
    TILE = enum.auto()
    OFFSET = enum.auto()
    ELEMENT = enum.auto()


@functools.lru_cache(maxsize=4096)
def leaves_to_widen(access: Access, tensor: str, coord: str, tile: str = "", proj: str = "") -> frozenset[int]:
    """The positions of as few as leave the sum of the other products within 32 bits. The arguments are types."""
    layout = shape_and_stride(tensor)
    if layout is None or not coord.startswith("!cute.coord<") or (access is Access.ELEMENT and not _is_large(*layout)):
        return frozenset()
    at = parse(quoted_in(coord))
    room, terms = _INT32_MAX, []
    for leaf, shape, stride in _tiled_modes(at, *layout, tile, proj) if tile else modes_at(at, *layout):
        if leaf.text in ("_", "0") or leaf.is_wide:
            continue
        largest = _largest_term(access, leaf, leaves(shape), leaves(stride))
        # The compiler works out a product of constants exactly. Only a nested mode's shape enters into it.
        if all(each.number is not None for each in (leaf, *leaves(stride), *leaves(shape)[:-1])):
            room -= largest
        elif largest:
            terms.append((largest, leaf.position))
    chosen = set()
    for largest, position in sorted(terms):
        room -= largest
        if room < 0:
            chosen.add(position)
    return frozenset(chosen)


def _is_large(shape: Tree, stride: Tree) -> bool:
    modes = list(zip(leaves(shape), leaves(stride), strict=True))
    known_span = sum(((extent.number or 1) - 1) * abs(step.number or 0) for extent, step in modes)
    return known_span > _INT32_MAX or any(extent.is_wide for extent, _ in modes)


def _tiled_modes(at: Tree, shape: Tree, stride: Tree, tile: str, proj: str) -> Iterator[tuple[Leaf, Tree, Tree]]:
    """A tiler with a part for each mode, as in `[128:1;64:1]`, keeps the modes apart. Any other mixes them."""
    if proj and isinstance(at, list):
        at = [each for each, kept in zip(at, parse(quoted_in(proj)), strict=False) if getattr(kept, "text", "") != "_"]
    if isinstance(at, list) and isinstance(shape, list) and isinstance(stride, list) and '"[' in tile:
        for part, extents, steps in zip(at, shape, stride, strict=False):
            yield from ((leaf, extents, steps) for leaf in leaves(part))
    else:
        yield from ((leaf, shape, stride) for leaf in leaves(at))


def _largest_term(access: Access, at: Leaf, shape: list[Leaf], stride: list[Leaf]) -> int:
    """The most that this number adds to the offset through 32-bit strides."""
    total = 0
    for extent, step in zip(shape, stride, strict=True):
        if access is Access.TILE:  # It counts whole tiles.
            index = _largest(extent) - 1
        elif access is Access.OFFSET:  # It may lead out of the shape.
            index = _largest(at)
        else:
            index = min(_largest(at), _largest(extent) - 1)
        total += 0 if step.is_wide else index * _largest(step)
    return total


def _largest(leaf: Leaf) -> int:
    if leaf.number is not None:
        return abs(leaf.number)
    return _INT64_MAX if leaf.is_wide else _INT32_MAX
