"""Lets rewritten code call ours. It keeps the user's globals, and sees nothing else but the DSL."""

import ast
import sys

PREPROCESSOR = "cutlass.base_dsl.ast_preprocessor"


def member_of_the_preprocessor(name: str) -> ast.expr:
    """An expression that finds what a fix has put in the preprocessor's module."""
    found: ast.expr = sys.modules[PREPROCESSOR]._create_module_attribute(name, submodule_name="ast_preprocessor")
    return found
