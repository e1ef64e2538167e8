"""The `cutlass-dsl-fixed` command."""

import sys

from ..util.disk_errors import without_tracebacks


def main() -> None:
    with without_tracebacks():
        # Build systems call `config` again and again, and importing click would take longer than its whole answer.
        if sys.argv[1:2] == ["config"]:
            from .config import main as config

            sys.exit(config(sys.argv[2:]))
        from .commands import commands

        commands(prog_name="cutlass-dsl-fixed")
