"""Write the pages of docs/reference/ that come from the code. It needs click, but not the DSL."""

import argparse
import ast
import inspect
import itertools
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import click
from topics import ROOT, topics_by_fix

import cutlass_dsl_fixed
from cutlass_dsl_fixed import aot, cache
from cutlass_dsl_fixed.cli.commands import commands
from cutlass_dsl_fixed.cli.config import make_parser
from cutlass_dsl_fixed.ir.kernel_resources import KernelResources
from cutlass_dsl_fixed.overlay.catalogue import Fix, fixes
from cutlass_dsl_fixed.settings import VARIABLES
from cutlass_dsl_fixed.wheels.releases import RELEASES

_MARK = "<!-- Generated from the code by tools/make_reference.py. Do not edit. -->"
_WIDTH = 120


def _prose(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _table(heading: list[str], rows: Iterable[list[str]]) -> str:
    cells = ([cell.replace("|", "\\|") for cell in row] for row in [heading, ["---"] * len(heading), *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _paragraphs(docstring: str | None) -> Iterator[str]:
    """A paragraph of lines such as `name: meaning` becomes a list."""
    for paragraph in inspect.cleandoc(docstring or "").split("\n\n"):
        if re.match(r"\w+: ", paragraph):
            items = (" ".join(item.split()).partition(": ") for item in re.split(r"\n(?=\S)", paragraph))
            yield "\n".join(f"- `{name}`: {meaning}" for name, _, meaning in items)
        else:
            yield _prose(paragraph)


def fixes_page() -> Iterator[str]:
    yield "# The fixes"
    yield _prose(f"""
        A fix is enabled only on the releases of NVIDIA's DSL that need it. "All" means {RELEASES[0]} to {RELEASES[-1]}.
        On an older release every fix is disabled, and on [a newer one](../internals/installation.md) a fix stays
        enabled as long as it fits.""")
    yield _prose("""
        `cutlass-dsl-fixed doctor` shows the state of each fix. `CUTLASS_DSL_FIXED_DISABLE=name,name` disables single
        ones, along with those that need them. The links lead to the report at NVIDIA/cutlass, and to the same cure as a
        pull request for NVIDIA's source, where there is one.""")
    yield "## Fixes that change results"
    yield _prose("""
        NVIDIA's DSL alone gives wrong results here, with no error. To see whether a kernel of yours is affected,
        compare its results with the fix enabled and disabled. [Writing kernels](../writing-kernels.md) has
        examples.""")
    yield _table_of_fixes(fix for fix in fixes() if fix.changes_results)
    yield "## Other fixes"
    others = (fix for fix in fixes() if not fix.changes_results)
    for topic, group in itertools.groupby(others, lambda fix: fix.topic):
        yield f"### {topic.replace('_', ' ').capitalize()}"
        yield _table_of_fixes(group)


def _table_of_fixes(chosen: Iterable[Fix]) -> str:
    topics, rows = topics_by_fix(), []
    for fix in chosen:
        links = [f"[{topic}](../../patches/{topic})" for topic in topics.get(fix.name, ())]
        if report := fix.upstream_report:
            links.insert(0, f"[{report}](https://github.com/NVIDIA/cutlass/issues/{report})")
        needs = ", ".join(f"`{name}`" for name in fix.needs)
        rows.append([f"`{fix.name}`", fix.symptom, _span(fix.releases), needs, ", ".join(links)])
    return _table(["Fix", "With NVIDIA's DSL alone", "Releases", "Needs", "Links"], rows)


def _span(releases: tuple[str, ...]) -> str:
    if releases == RELEASES:
        return "All"
    is_unbroken = releases == RELEASES[RELEASES.index(releases[0]) :][: len(releases)]
    return f"{releases[0]} to {releases[-1]}" if is_unbroken and len(releases) > 1 else ", ".join(releases)


def variables_page() -> Iterator[str]:
    yield "# Environment variables"
    yield _prose("""
        None of these has to be set. Blanks, quotes and carriage returns around a value are ignored. The variables of
        the compile cache are read at each compile, and [Serving](../serving.md) shows them in use.""")
    for title, is_ours in (("This package's variables", True), ("NVIDIA's variables, and NO_COLOR", False)):
        yield f"## {title}"
        for variable in VARIABLES:
            if variable.name.startswith("CUTLASS_DSL_FIXED") is is_ours:
                yield f"### `{variable.name}`"
                yield _prose(variable.meaning)


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield _prose("""
        `python -m cutlass_dsl_fixed` is the same as `cutlass-dsl-fixed`. Each command takes `--help`, and
        `cutlass-dsl-fixed --version` prints this package's version.""")
    yield from _commands_in(commands, "cutlass-dsl-fixed")


def _commands_in(group: click.Group, path: str) -> Iterator[str]:
    """From their parts, since the layout of `--help` depends on the terminal, on click and on Python."""
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from _commands_in(command, f"{path} {name}")
            continue
        if name == "config":  # It has a parser of its own.
            parser = make_parser()
            text, arguments = parser.description, []
            rows = [_option(a.option_strings, a.metavar, a.help) for a in parser._actions if a.dest != "help"]
        else:
            text = command.help
            arguments = [each.human_readable_name for each in command.params if isinstance(each, click.Argument)]
            rows = [_click_option(each) for each in command.params if isinstance(each, click.Option)]
        yield f"## `{' '.join([path, name, *arguments])}`"
        yield from _paragraphs(text)
        if rows:
            yield _table(["Option", "Meaning"], rows)


def _click_option(option: click.Option) -> list[str]:
    value = None if option.is_flag else option.metavar or option.opts[-1].split("-")[-1].upper()
    required = " Required." if option.required else ""
    return _option([*option.opts, *option.secondary_opts], value, f"{option.help}{required}")


def _option(names: Iterable[str], value: object, meaning: str | None) -> list[str]:
    return [f"`{', '.join(names)}{f' {value}' if value else ''}`", " ".join((meaning or "").split())]


def python_page() -> Iterator[str]:
    yield "# Python interface"
    yield _prose("""
        The fixes and the compile cache need no import. These names are for programs that want to ask about them, or to
        build a library. Any name that is not on this page is private, and can change in any release.""")
    for module in (cutlass_dsl_fixed, cache, aot):
        yield f"## `{module.__name__}`"
        for name in module.__all__:
            if name == "__version__":
                yield from ("### `__version__`", "This package's version, as a string.")
            else:
                yield from _definition(name, getattr(module, name))
            if name == "resources":
                yield from _definition("KernelResources", KernelResources)


def _definition(name: str, value: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if not inspect.isclass(value):
        yield f"```python\n{_signature(name, value)}\n```"
    yield from _paragraphs(value.__doc__)
    if inspect.isclass(value) and issubclass(value, Exception):
        yield f"It is a subclass of `{value.__bases__[0].__name__}`."


def _signature(name: str, value: Any) -> str:
    """Without private parameters. The result's type is read from the source, as each Python prints it differently."""
    function = value if inspect.isfunction(value) else type(value).__call__
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(node, ast.FunctionDef) and node.returns
    parameters = [
        each.replace(annotation=each.empty, default=... if inspect.isfunction(each.default) else each.default)
        for each in inspect.signature(value).parameters.values()
        if not each.name.startswith("_")
    ]
    listed = str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")
    result = str(node.returns.value) if isinstance(node.returns, ast.Constant) else ast.unparse(node.returns)
    # Our own aliases of types would tell a reader nothing.
    is_plain = not re.search(r"\b(Export|Captured)\b", result)
    text = f"{name}{listed}{f' -> {result}' if is_plain else ''}"
    return textwrap.fill(text, _WIDTH, subsequent_indent=" " * (len(name) + 1), break_on_hyphens=False)


PAGES = {
    "docs/reference/fixes.md": fixes_page,
    "docs/reference/environment-variables.md": variables_page,
    "docs/reference/commands.md": commands_page,
    "docs/reference/python.md": python_page,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    check = parser.parse_args().check
    for page, blocks in PAGES.items():
        path, text = ROOT / page, "\n\n".join([_MARK, *blocks()]) + "\n"
        if not check:
            path.write_text(text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != text:
            sys.exit(f"{page} is out of date. Run: .venvs/tools/bin/python tools/make_reference.py")


if __name__ == "__main__":
    main()
