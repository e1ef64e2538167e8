"""The commands and their options."""

import json
import sys

import click

from .. import __version__
from ..util.disk_errors import provide_a_temp_folder
from .build import build
from .cache import cache
from .gpu import gpu


@click.group(commands=[build, cache, gpu], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
@click.pass_context
def commands(context: click.Context) -> None:
    """Check an install of NVIDIA's CuTe DSL, manage its compile cache, and build kernels into C libraries."""
    if context.invoked_subcommand in ("build", "gpu"):  # `doctor` must meet what a program would.
        provide_a_temp_folder()


# Listed here for --help. Its arguments go unparsed to its own parser, which works without click.
@commands.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def config(arguments: tuple[str, ...]) -> None:
    """Print compiler and linker flags for exported kernels."""
    from .config import main

    sys.exit(main(list(arguments)))


@commands.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
@click.option(
    "--check",
    is_flag=True,
    help="Also verify the checksum of each of NVIDIA's files, and compile, link and cache a small kernel. No GPU is "
    "needed.",
)
def doctor(as_json: bool, check: bool) -> None:
    """Check the install and its environment variables.

    The report shows which fixes are enabled, and what to do about each problem. The exit status is 1 if there is one.
    """
    from ..doctor.examination import examine
    from ..doctor.screen import screen

    report = examine(check=check)
    click.echo(json.dumps(report.for_json(), indent=2) if as_json else screen(report))
    sys.exit(1 if report.problems else 0)
