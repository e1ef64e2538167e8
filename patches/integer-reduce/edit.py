import ast

from edits import Before
from places import Place

FIXES = ["integer-reduce"]

REDUCE = Place("cute/tensor.py", "TensorSSA.reduce")
SIGN_OF_A_CURE = REDUCE.find(ast.Attribute, "MAXSI")

INTEGER_KINDS = """
elif op in (ReductionOp.MAX, ReductionOp.MIN) and self.element_type.is_integer:
    # Boolean is declared signed, but True has to compare above False
    signed = self.element_type.signed and self.element_type is not Boolean
    kinds = vector.CombiningKind
    if op is ReductionOp.MAX:
        red_kind = kinds.MAXSI if signed else kinds.MAXUI
    else:
        red_kind = kinds.MINSI if signed else kinds.MINUI
"""

EDITS = [Before(REDUCE.find(ast.If, "red_kind", "MAXIMUMF"), INTEGER_KINDS)]
