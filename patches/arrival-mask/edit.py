import ast

from edits import After, Replace
from places import Place

FIXES = ["arrival-mask"]

MASK = Place("pipeline/sm100.py", "PipelineTmaUmma._compute_mcast_arrival_mask")
SIGN_OF_A_CURE = MASK.text(r"\bsize\(|\.shape\b")

PEER_BIT = """
# Without CTA pairs the v mode has size 1, and a CTA is its own peer.
peer_bit = cute.size(cta_layout_vmnk, mode=[0], loc=loc, ip=ip) - 1
"""

EDITS = [
    After(MASK.find(ast.Assign, "get_flat_coord"), PEER_BIT),
    Replace(MASK.text(r"(?<=\[0\] \^ )1\b"), "peer_bit"),
]
