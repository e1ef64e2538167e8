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
@click.option("--name", help="The library's name, and the prefix of its functions.  [default: the spec's]")
@click.option("--arch", "archs", multiple=True, required=True, help="GPU archs, such as sm_80,sm_90a or '8.0;9.0a'.")
@click.option("-o", "--out", default="out", show_default=True, type=click.Path(path_type=Path), help="Output folder.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Workers.  [default: one for each usable CPU]")
@click.option("--tvm-ffi", is_flag=True, help="Build a library for tvm_ffi.load_module.")
@click.option("--host", help="The CPU that will run the library: x86_64 or aarch64.  [default: this one]")
@click.option("--runtime-wheel", type=click.Path(path_type=Path), help="NVIDIA's wheel for that host, or its folder.")
@click.option(
    "--runtime",
    default="static",
    metavar="static|shared|preloaded",
    help="With shared, the library takes the DSL's runtime at load and holds nothing of NVIDIA's. With preloaded, it "
    "does not name that runtime either, as a wheel needs.  [default: static]",
)
@click.option("--cc", help="The C compiler.  [default: $CC or cc; HOST-linux-gnu-gcc for another host]")
@click.option("--shard", metavar="I/N", help="Compile one of N parts. The same command without it links them.")
@click.option("--cache/--no-cache", default=True, help="Use the compile cache.  [default: yes]")
@click.option(
    "--depfile", type=click.Path(path_type=Path), help="Write what the library depends on, for Make or Ninja."
)
@click.option("--depfile-for", metavar="make|ninja|cmake", help="Whose rules for odd names it follows.")
def build(spec: Path, **options: Any) -> None:
    """Build the kernels of SPEC into one C library for several GPUs."""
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
