"""A compile ends a program that was started with '-d cuda' or '-h node7'.

The DSL parses the program's sys.argv, where argparse takes `-d` for short for `-diagnostic`, and `-h` for a call for
help. This shows its parser its own flag alone.
"""

import argparse
import sys
from types import SimpleNamespace
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.util.overrides import with_globals

_FLAG = "-diagnostic"


def _own_arguments(levels: list[str]) -> list[str]:
    arguments = sys.argv[1:]
    if "--" in arguments:
        arguments = arguments[: arguments.index("--")]
    own = []
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        flag, has_value, value = argument.partition("=")
        level = value if has_value else following
        if flag == _FLAG and level in levels:
            own = [_FLAG, level]
        elif argument == _FLAG:
            own = [_FLAG]
    return own


class _OwnFlagParser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        levels = [level for action in self._actions for level in action.choices or ()]
        return super().parse_known_args(_own_arguments(levels), namespace)


@wraps("cutlass.base_dsl.dsl:BaseDSL.diagnostic", until="4.7.1")
def parse_only_the_diagnostic_flag(self: Any, *, original: Original) -> None:
    """For releases that build the parser inside the method."""
    with_globals(original, argparse=SimpleNamespace(ArgumentParser=_OwnFlagParser))(self)


@wraps("cutlass.base_dsl.dsl:_get_diagnostic_arg_parser", since="4.8.0")
def limit_the_parser_to_the_diagnostic_flag(*, original: Original) -> argparse.ArgumentParser:
    return _OwnFlagParser(parents=[original()], add_help=False)
