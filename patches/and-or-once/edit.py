import ast

from edits import After, Before, Replace
from places import Place

FIXES = ["bool-operands"]

HELPERS = "base_dsl/ast_helpers.py"
VISIT = Place("base_dsl/ast_preprocessor.py", "DSLPreprocessor.visit_BoolOp")
SIGN_OF_A_CURE = VISIT.text(r"\b(take_bool_op_lhs|NamedExpr|Lambda)\b")

TEST = VISIT.find(ast.FunctionDef, "short_circuit_eval")
CHOICE = VISIT.find(ast.Call, "IfExp", "test", "lhs")

NEW_HELPERS = '''
# Holds a left operand between the two calls below. No user code runs between them.
_pending_bool_op = threading.local()


def bool_op_short_circuits(lhs: Any, short_circuit_value: bool) -> bool:
    """Whether `lhs` decides an `and`/`or`. If not, `take_bool_op_lhs` returns it."""
    if lhs is short_circuit_value:
        return True
    _pending_bool_op.lhs = lhs
    return False


def take_bool_op_lhs() -> Any:
    return vars(_pending_bool_op).pop("lhs")


'''

CALL_HELPER = """
def call_helper(name: str, *args: ast.expr) -> ast.Call:
    helper = _create_module_attribute(
        name, lineno=node.lineno, col_offset=node.col_offset
    )
    return ast.copy_location(ast.Call(helper, list(args), []), node)
"""

EDITS = [
    After(Place(HELPERS).find(ast.Import, "builtins"), "import threading"),
    Before(Place(HELPERS, "bool_cast"), NEW_HELPERS),
    Replace(TEST, CALL_HELPER),
    Replace(
        VISIT.find(ast.Assign, "test", "short_circuit_eval", "lhs"),
        """
        # `lhs` may have side effects, so it must appear in the result only once
        test = call_helper("bool_op_short_circuits", lhs, short_circuit_value)
        """,
    ),
    Replace(CHOICE.find(ast.keyword, "body").text(r"\blhs\b"), "short_circuit_value"),
    Replace(
        CHOICE.find(ast.keyword, "args").find(ast.Name, "lhs"),
        'call_helper("take_bool_op_lhs")',
    ),
]
