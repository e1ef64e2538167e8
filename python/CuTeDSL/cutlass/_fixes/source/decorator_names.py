"""Under `from cutlass.cute import jit`, or any other name for `jit` or `kernel`, a dynamic `if` is refused. 4.9.0 knows
a module's own names, but no others.

The DSL looks in the source for the spelling `jit` or `kernel`. But only those two send a function to the preprocessor,
so a decorated function that gets there has been through one of them.
"""

import ast
from collections.abc import Iterator
from typing import Any

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.source_code import is_rewritten


@step(targets.PREPROCESS)
def accept_any_spelling(preprocessor: Any, function: Any) -> Iterator[None]:
    # The source of a wrapper is that of the function inside it, and must not take the wrapper's place.
    if hasattr(function, "__wrapped__") or is_rewritten(function):
        yield
        return
    is_spelled_out = preprocessor.check_decorator
    preprocessor.check_decorator = lambda node: is_spelled_out(node) or _has_an_unknown_decorator(node)
    try:
        yield
    finally:
        del preprocessor.check_decorator


def _has_an_unknown_decorator(node: ast.AST) -> bool:
    """With none, it is a call such as `cute.jit(function)`, which the DSL traces as plain Python."""
    decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
    return any(ast.unparse(each) not in ("staticmethod", "classmethod") for each in decorators)
