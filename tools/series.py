"""What each fix brings to upstream: its files and its description. Shared by the patches and the branches."""

import ast
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))

from cutlass_dsl_fixed.table import FIXES, RELEASES, Fix, Target, known_as  # noqa: E402

__all__ = ["FIXES", "RELEASES", "Fix", "Target", "known_as"]

PACKAGE = "python/CuTeDSL/cutlass"
TESTS = "test/python/CuTeDSL"
_LICENCE = "# Copyright (c) 2026, the cutlass-dsl-fixed contributors\n# SPDX-License-Identifier: BSD-3-Clause\n\n"


def _overlay_file(module: str) -> dict[str, str]:
    path = f"{PACKAGE}/_fixes/{module}.py"
    return {path: _LICENCE + (ROOT / path).read_text("utf-8")}


def _test_file(name: str) -> dict[str, str]:
    return {f"{TESTS}/{name}": _LICENCE + (ROOT / "tests/upstream" / name).read_text("utf-8")}


def own_files(fix: Fix) -> dict[str, str]:
    """By their paths in upstream's repository."""
    return _overlay_file(fix.module) | _test_file(f"test_fix_{fix.module}.py")


def helper_files(fixes: list[Fix]) -> dict[str, str]:
    """The modules that these fixes import, directly or not, and their tests' support."""
    helpers, unread = {"__init__"}, [fix.module for fix in fixes]
    while unread:
        (source,) = _overlay_file(unread.pop()).values()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ImportFrom) and node.level:
                names = {node.module} if node.module else {alias.name for alias in node.names} - {"__version__"}
                unread += names - helpers
                helpers |= names
    if borrowed := helpers & {fix.module for fix in FIXES}:
        raise SystemExit(f"{', '.join(borrowed)}: a fix may import helpers only, or its patch would not stand alone")
    files = {path: text for module in sorted(helpers) for path, text in _overlay_file(module).items()}
    return files | _test_file("fixes_support.py")


def upstream_path(target: Target) -> str:
    return f"{PACKAGE}/{'/'.join(target.module.split('.')[1:])}.py"


def import_line(fix: Fix) -> str:
    return f"from cutlass._fixes import {fix.module} as _fix_{fix.module}"


def decorator_of(fix: Fix, target: Target) -> str:
    return f"_fix_{fix.module}.{target.decorator}"


def bug_url(fix: Fix) -> str | None:
    return f"https://github.com/NVIDIA/cutlass/issues/{fix.bug}" if fix.bug else None


def paragraphs(fix: Fix) -> list[str]:
    texts = [f"Symptom: {fix.symptom}", f"Cause: {fix.cause}"]
    texts += [f"It needs the fix '{name}'." for name in fix.needs]
    return [textwrap.fill(text, 76, break_on_hyphens=False) for text in texts]


def span(releases: tuple[str, ...]) -> str:
    if releases == RELEASES:
        return "all"
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"
