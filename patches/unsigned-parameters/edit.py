import ast

from edits import Before
from places import Place

FIXES = ["parameter-types"]

KNOWN_TYPES = Place(
    "cutlass_dsl/cutlass.py",
    "CutlassBaseDSL._generate_execution_arguments_for_known_types",
)
SIGN_OF_A_CURE = KNOWN_TYPES.text(r"\b(Numeric|Integer)Meta\b")

EDITS = [
    Before(
        KNOWN_TYPES.find(ast.If, "implements_dynamic_expression", "tree_unflatten"),
        """
        elif isinstance(arg_spec, NumericMeta) and isinstance(arg, (int, float)):
            # The block argument is signless, so only the annotation can tell
            # that a Python scalar was passed to an unsigned parameter.
            return [arg_spec(fop_args[iv_block_args])], iv_block_args + 1
        """,
    )
]
