import ast

from edits import Before
from places import Place

FIXES = ["wide-addresses"]

SLICE = Place("cute/core.py", "slice_")
TILE = Place("cute/core.py", "local_tile")
OFFSET = Place("cute/tensor.py", "domain_offset")
SIGN_OF_A_CURE = TILE.find(ast.Name, "_widen_coord")

WIDEN = '''
def _widen_coord(
    coord: Coord, src: Any, loc: Optional[ir.Location], ip: Optional[ir.InsertionPoint]
) -> Coord:
    """Give ``coord`` 64-bit leaves if an offset into ``src`` may not fit in 32 bits."""
    if not (isinstance(src, Tensor) and isinstance(src.type, _cute_ir.MemRefType)):
        return coord
    is_global = src.memspace in (AddressSpace.gmem, AddressSpace.generic)
    if not is_global or isinstance(src.layout, ComposedLayout):
        return coord
    if is_static(src.layout) and cosize(src.layout, loc=loc, ip=ip) < 2**31:
        return coord

    def widen(leaf: Any) -> Any:
        value = leaf.value if isinstance(leaf, Integer) else leaf
        if not isinstance(value, ir.Value) or value.type != Int32.mlir_type:
            return leaf
        # The cast forgets the divisor, from which the result's alignment follows
        wide = Int64(leaf, loc=loc, ip=ip)
        divisor = get_divisibility(leaf)
        return assume(wide, divisor, loc=loc, ip=ip) if divisor > 1 else wide

    return transform_leaf(widen, coord)


'''

EDITS = [
    Before(TILE, WIDEN),
    Before(
        SLICE.find(ast.Assign, "_pack_coord"),
        "coord = _widen_coord(coord, src, loc, ip)",
    ),
    Before(
        TILE.find(ast.Assign, "_pack_tile"),
        "coord = _widen_coord(coord, input, loc, ip)",
    ),
    Before(
        OFFSET.find(ast.Assign, "crd2idx"),
        "from .core import _widen_coord\n\n"
        "coord = _widen_coord(coord, tensor, loc, ip)",
    ),
]
