"""`cutlass-dsl-fixed build`."""

import contextlib
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from .click_errors import as_messages


@click.command()
@click.argument("spec", type=click.Path(path_type=Path))
@click.option("--name", help="The library's name, and the prefix of its functions.  [default: the spec's file name]")
@click.option(
    "--arch", "archs", multiple=True, required=True, help="GPU architectures, such as sm_80,sm_90a or '8.0;9.0a'."
)
@click.option(
    "-o", "--out", default="out", type=click.Path(path_type=Path), help="The output directory.  [default: out]"
)
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), help="How many kernels compile at once.  [default: the usable CPUs]"
)
@click.option("--tvm-ffi", is_flag=True, help="Build a library for tvm_ffi.load_module.")
@click.option("--host", help="The CPU that will run the library: x86_64 or aarch64.  [default: this machine's]")
@click.option(
    "--runtime-wheel",
    type=click.Path(path_type=Path),
    help="With --host, NVIDIA's wheel for that CPU, or the directory that holds it.",
)
@click.option(
    "--runtime",
    default="static",
    metavar="static|shared|preloaded",
    help="How to link NVIDIA's runtime library. With shared, your library holds nothing of NVIDIA's and finds the "
    "runtime when it is loaded. With preloaded, the program must load the runtime first, as a wheel does.  "
    "[default: static]",
)
@click.option("--cc", help="The C compiler.  [default: $CC or cc; HOST-linux-gnu-gcc for another host]")
@click.option(
    "--shard", metavar="I/N", help="Compile only part I of N. The same command without --shard links the parts."
)
@click.option("--cache/--no-cache", default=True, help="Use the compile cache.  [default: yes]")
@click.option(
    "--depfile",
    type=click.Path(path_type=Path),
    help="Write the library's dependencies to this file, for Make or Ninja.",
)
@click.option(
    "--depfile-for",
    metavar="make|ninja|cmake",
    help="The tool that will read the depfile. It matters only if a path has special characters.",
)
def build(spec: Path, **options: Any) -> None:
    """Build kernels into one C library for several GPUs.

    SPEC is a Python file whose functions are marked with `@aot.export`. No GPU is needed.
    """
    from .. import aot
    from ..upstream.ownership import is_installed

    def format_warning(
        message: Warning | str, category: type[Warning], filename: str, lineno: int, line: Any = None
    ) -> str:
        return f"{'' if is_installed(filename) else f'{filename}:{lineno}: '}{category.__name__}: {message}\n"

    setattr(warnings, "formatwarning", format_warning)  # noqa: B010

    # Slurm cancels a job with SIGTERM, which should clean up as Ctrl-C does. So should a closed terminal.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    with as_messages(aot.BuildError), contextlib.ExitStack() as bars:
        bar: Any = None

        def show(done: int, total: int, line: str) -> None:
            nonlocal bar
            if not sys.stderr.isatty():
                click.echo(f"[{done}/{total}] {line}", err=True)
                return
            if bar and done == bar.pos:  # A note, not progress. Close the bar, or it would overwrite the line.
                bars.close()
                click.echo(line, err=True)
                return
            if bar is None:
                new = click.progressbar(length=total, show_pos=True, item_show_func=lambda it: it, file=sys.stderr)
                bar = bars.enter_context(new)
            bar.update(1, line)

        folder = aot.build(spec, progress=show, _is_new_process=True, **options)
    click.echo(f"wrote {folder}")
