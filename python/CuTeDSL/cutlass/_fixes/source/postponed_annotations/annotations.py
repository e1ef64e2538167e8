"""Evaluating annotations that `from __future__ import annotations` has left as text."""

import ast
import functools
import importlib
import importlib.util
import inspect
import linecache
import re
import sys
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

from cutlass_dsl_fixed.upstream.source_code import code_in


def local_names(annotations: Iterable[Any], module: str) -> dict[str, Any]:
    """What the annotations name in the classes and functions that are now defining their owner."""
    wanted = {word for each in annotations if isinstance(each, str) for word in re.findall(r"\w+", each)}
    found: dict[str, Any] = {}
    inner: CodeType | None = None
    frame: FrameType | None = sys._getframe() if wanted else None
    while frame:
        is_ours = frame.f_globals.get("__name__") == module and frame.f_code.co_name != "<module>"
        if is_ours and (inner is None or any(each is inner for each in code_in(frame.f_code))):
            found = {name: value for name, value in frame.f_locals.items() if name in wanted} | found
            inner = frame.f_code
        frame = frame.f_back
    return found


def evaluate(annotation: Any, module_globals: dict[str, Any], local: dict[str, Any]) -> Any:
    """One that needs a module which only a type checker imports comes back as no annotation."""
    if not isinstance(annotation, str):
        return annotation
    try:
        value = eval(annotation, module_globals, local)
    except NameError as error:
        name = error.name or ""
        statements = _for_type_checkers("".join(linecache.getlines(module_globals.get("__file__", ""))))
        if name in local or name not in statements:
            raise
        try:
            value = _bound_by(statements[name], name, module_globals)
        except (ImportError, AttributeError):
            head = annotation.partition("[")[0].strip("'\"")
            is_constexpr = head.endswith("Constexpr") and head != annotation
            return evaluate(head, module_globals, local) if is_constexpr else inspect.Parameter.empty
        return evaluate(annotation, module_globals, {**local, name: value})
    # One that was in quotes to begin with is in two pairs now.
    return evaluate(value, module_globals, local) if annotation[0] in "'\"" else value


@functools.lru_cache(maxsize=8)
def _for_type_checkers(source: str) -> dict[str, ast.AST]:
    """The statements under `if TYPE_CHECKING:`, by the names that they bind."""
    tests = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.If))
    blocks = [each.body for each in tests if ast.unparse(each.test).endswith("TYPE_CHECKING")]
    statements: dict[str, ast.AST] = {}
    for node in (node for block in blocks for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            statements |= {_name_of(alias): node for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            statements |= {ast.unparse(target): node for target in targets}
        elif isinstance(node, ast.ClassDef):
            statements[node.name] = node
    return statements


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound_by(statement: ast.AST, name: str, module_globals: dict[str, Any]) -> Any:
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        return evaluate(ast.unparse(statement.value), module_globals, {})
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        raise ImportError(name)
    alias = next(alias for alias in statement.names if _name_of(alias) == name)
    if isinstance(statement, ast.Import):
        return _loaded(alias.name if alias.asname else name)
    source = "." * statement.level + (statement.module or "")
    return getattr(_loaded(importlib.util.resolve_name(source, module_globals.get("__package__"))), alias.name)


def _loaded(module: str) -> Any:
    """The program chose not to import it, so only the DSL's own are imported for it."""
    if module not in sys.modules and module.partition(".")[0] != "cutlass":
        raise ImportError(module)
    return importlib.import_module(module)
