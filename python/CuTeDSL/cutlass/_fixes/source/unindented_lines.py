"""A method with a comment or a line of a string in the first column is refused.

The DSL dedents the source by the margin that all of its lines share, which such a line makes too small.
"""

import ast
import textwrap
from typing import Any

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.stages import Rewrite
from cutlass_dsl_fixed.util.overrides import AttributeOverride, with_globals


@step(targets.PREPROCESS)
def parse_indented_source(rewrite: Rewrite) -> None:
    rewrite.transform = with_globals(
        rewrite.transform,
        textwrap=AttributeOverride(textwrap, dedent=_dedent_wholly_or_not_at_all),
        ast=AttributeOverride(ast, parse=_parse),
    )


def _dedent_wholly_or_not_at_all(source: str) -> str:
    dedented = textwrap.dedent(source)
    return source if dedented[:1].isspace() else dedented


def _parse(source: str, filename: str) -> ast.AST:
    if not source[:1].isspace():
        return ast.parse(source, filename)
    block: Any = ast.parse(f"if True:\n{source}", filename).body[0]
    return ast.increment_lineno(ast.Module(block.body, []), -1)
