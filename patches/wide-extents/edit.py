import ast

from edits import Before
from places import Place

FIXES = ["wide-extents"]

UNPACK = Place("cute/core.py", "_unpack_x_tuple")
SIGN_OF_A_CURE = UNPACK.find(ast.Name, "Int64")

EDITS = [
    Before(
        UNPACK.find(ast.FunctionDef, "post_process").find(ast.If, "Ratio"),
        """
        elif isinstance(x, Int32) and isinstance(x.value, ir.Value):
            # Shape leaves always come back as Int32, which truncates an i64 extent.
            # Take the value from before the truncation.
            producer = x.value.owner.operation
            if producer.name == "arith.trunci":
                return Int64(IntValue(producer.operands[0], loc=loc, ip=ip))
            return x
        """,
    )
]
