import ast

from edits import After, Remove, Replace
from places import Place

FIXES = ["unsigned-tensors"]

OFFSET = Place("cute/tensor.py", "domain_offset")
COMPOSITION = Place("cute/core.py", "composition")
FLATTEN = Place("cute/core.py", "flatten")
APPEND_ONES = Place("cute/core.py", "append_ones")
PREPEND_ONES = Place("cute/core.py", "prepend_ones")
SIGN_OF_A_CURE = OFFSET.find(ast.Attribute, "element_type")


def retype(statement, dtype_and_location):
    return [
        Replace(statement.text(r"\breturn\b"), "view ="),
        After(statement, f"return _Tensor(view, dtype={dtype_and_location})"),
    ]


def import_the_class(function):
    imported = function.find(ast.ImportFrom, "make_tensor").text("make_tensor")
    return Replace(imported, "_Tensor, make_tensor")


EDITS = [
    *retype(
        OFFSET.find(ast.Return, "make_tensor", "__add__", "tensor"),
        "tensor.element_type, loc=loc, ip=ip",
    ),
    import_the_class(FLATTEN),
    *retype(FLATTEN.find(ast.Return, "make_tensor", "a"), "a.element_type"),
    import_the_class(APPEND_ONES),
    *retype(
        APPEND_ONES.find(ast.Return, "make_tensor", "t"),
        "t.element_type, loc=loc, ip=ip",
    ),
    import_the_class(PREPEND_ONES),
    *retype(
        PREPEND_ONES.find(ast.Return, "make_tensor", "t"),
        "t.element_type, loc=loc, ip=ip",
    ),
    Remove(COMPOSITION.text(r"import _Tensor\n(?=\n)")),
    Remove(COMPOSITION.find(ast.If, "_Tensor", "lhs", "value")),
    Replace(
        COMPOSITION.find(ast.Return, "composition", "lhs", "rhs_val"),
        """
        compose = partial(_cute_ir.composition, rhs=rhs_val)
        return _op_wrapper(compose, lhs, loc=loc, ip=ip)
        """,
    ),
]
