import ast

from edits import Before
from places import Place

FIXES = ["gemm-destination"]

GEMM = Place("cute/algorithm.py", "gemm")
CALL = Place("cute/atom.py", "mma_atom_call")
SIGN_OF_A_CURE = GEMM.find(ast.Name, "_mma_through_copy")

THROUGH_A_COPY = '''
def _mma_through_copy(
    mma: Any, atom: MmaAtom, d: Tensor, a: Any, b: Any, c: Tensor, **kwargs: Any
) -> bool:
    """Run ``mma`` on a copy of C and move the result to D, if the two may differ."""
    from .algorithm import basic_copy
    from .nvgpu import warpgroup
    from .tensor import make_rmem_tensor
    from .typing import AddressSpace

    # A warpgroup MMA is still running when the call returns, so no copy can follow it
    if d.value is c.value or isinstance(atom.op, warpgroup.MmaOp):
        return False
    is_alike = d.shape == c.shape and d.element_type is c.element_type
    if not (is_alike and d.memspace == c.memspace == AddressSpace.rmem):
        return False
    where = {"loc": kwargs["loc"], "ip": kwargs["ip"]}
    accumulator = make_rmem_tensor(c.shape, c.element_type, **where)
    basic_copy(c, accumulator, **where)
    mma(atom, accumulator, a, b, accumulator, **kwargs)
    basic_copy(accumulator, d, **where)
    return True


'''
USE = """\
if _mma_through_copy({}, atom, d, a, b, c, loc=loc, ip=ip, **kwargs):
    return None
"""

EDITS = [
    Before(CALL, THROUGH_A_COPY),
    Before(CALL.find(ast.Assign, "_unpack"), USE.format("mma_atom_call")),
    Before(
        GEMM.find(ast.Assign, "_unpack"),
        "from .atom import _mma_through_copy\n\n" + USE.format("gemm"),
    ),
]
