"""`cutlass-dsl-fixed cache`."""

import datetime
import json
from typing import Any

import click

from .. import settings
from ..cache.status import status
from ..cache.store import Store
from ..cache.store.folders import fault_of, layers
from ..util.whole_files import UNFINISHED_SUFFIX
from .click_errors import as_messages

LIST_FORMAT = 1


@click.group()
def cache() -> None:
    """Inspect or empty the compile cache."""


@cache.command()
def info() -> None:
    """Show the cache's directory, state and size.

    It also lists the read-only layers, the remote cache, and any problem with them.
    """
    store = Store()
    with as_messages(settings.SettingError, OSError):
        files = store.files()
        state = status()
        click.echo(f"location {store.folder}")
        click.echo(f"state    {state.summary()}")
        click.echo(f"entries  {sum(not path.endswith(UNFINISHED_SUFFIX) for path, _ in files)}")
        used = sum(each.st_size for _, each in files)
        click.echo(f"size     {used / 2**20:.1f} MiB of {settings.CACHE_SIZE.get() / 2**20:.1f} MiB")
        for layer in layers():
            click.echo(f"layer    {fault_of(layer) or layer.folder}")
        if state.remote:
            click.echo(f"remote   {state.remote}")
        for problem in state.problems:
            if problem not in state.summary() and problem not in map(fault_of, layers()):
                click.echo(f"problem  {problem}")


@cache.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, which also has all the parts of each cache key.")
def list_entries(as_json: bool) -> None:
    """List the compiled functions in the cache.

    Each line has the day of the last use, the size, the GPU architecture, the CUDA 12 or 13 build, the DSL's release
    and the function. The most recently used come first. Read-only layers are listed too, and the remote cache is not.
    """
    own = Store()
    stores = [] if own.fault(may_create=False) else [own]
    for layer in layers():
        if fault := fault_of(layer):
            click.echo(fault, err=True)
        else:
            stores.append(layer)
    with as_messages(OSError):
        rows = {store: _rows(store, is_a_layer=store is not own) for store in stores}
    if as_json:
        entries = [row for each in rows.values() for row in each]
        click.echo(json.dumps({"format": LIST_FORMAT, "entries": entries}, indent=2))
        return
    for store, each in rows.items():
        click.echo(f"{len(each)} in {'' if store is own else 'the layer '}{store.folder}")
        for row in each:
            day, size = row["last_use"][:10], f"{row['size'] / 1024:.0f} KiB"
            call = f"{row['function']}({row['arguments']})"
            click.echo(f"  {day}  {size:>9}  {row['arch'] or '-':7}  {row['flavour']}  {row['release']}  {call}")


def _rows(store: Store, *, is_a_layer: bool) -> list[dict[str, Any]]:
    return [
        {
            "function": description["function"],
            "arguments": description["arguments"],
            "arch": description["parts"]["arch"],
            "flavour": description["parts"]["flavour"],
            "release": description["parts"]["release"],
            "size": file.st_size,
            "last_use": datetime.datetime.fromtimestamp(int(file.st_mtime), datetime.timezone.utc).isoformat(),
            "folder": store.folder,
            "layer": is_a_layer,
            "key": key,
            "parts": description["parts"],
        }
        for key, description, file in sorted(store.described(), key=lambda each: -each[2].st_mtime)
    ]


@cache.command()
def clear() -> None:
    """Delete the entries in the cache's directory.

    Other files, read-only layers and the remote cache are left as they are.
    """
    store = Store()
    with as_messages(OSError):
        store.clear()
    click.echo(f"emptied {store.folder}")
