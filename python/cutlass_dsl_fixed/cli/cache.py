"""`cutlass-dsl-fixed cache`."""

import click

from ..cache import settings
from ..cache.folders import fault_of
from ..cache.store import Store
from ..util.whole_files import UNFINISHED_SUFFIX
from .messages import as_messages


@click.group()
def cache() -> None:
    """Show or empty the compile cache."""


@cache.command()
def info() -> None:
    """Show where the cache is and how full."""
    store = Store()
    with as_messages(settings.CacheSettingError, OSError):
        files = store.files()
        state = settings.level() if settings.is_on() else f"off; {settings.SWITCH}=1 turns it on"
        click.echo(f"folder   {store.folder}")
        click.echo(f"state    {store.refusal() or state}")
        click.echo(f"entries  {sum(not path.endswith(UNFINISHED_SUFFIX) for path, _ in files)}")
        used = sum(status.st_size for _, status in files)
        click.echo(f"size     {used / 2**20:.1f} MiB of {settings.size_limit() / 2**20:.1f} MiB")
        for layer in map(Store, settings.layers()):
            click.echo(f"layer    {fault_of(layer) or layer.folder}")


@cache.command()
def clear() -> None:
    """Remove the cache's entries, and nothing else. Layers are left as they are."""
    store = Store()
    with as_messages(OSError):
        store.clear()
    click.echo(f"emptied {store.folder}")
