"""Errors as the command line shows them."""

import contextlib
import os
from collections.abc import Iterator

import click

from ..util.disk_errors import in_words


@contextlib.contextmanager
def as_messages(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has gone, which needs no message.
    except errors as error:
        raise click.ClickException(in_words(error, _folders_written())) from None


def _folders_written() -> Iterator[str]:
    from ..cache.store import Store

    options = click.get_current_context().params
    if options.get("out"):
        yield os.fspath(options["out"])
    if options.get("depfile"):
        yield os.path.dirname(options["depfile"])
    yield os.environ.get("TMPDIR") or "/tmp"
    yield Store().folder
