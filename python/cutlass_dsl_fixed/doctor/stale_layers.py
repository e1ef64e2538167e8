"""Layers of the compile cache that can never hit here, since every entry was made by or for something else."""

import contextlib
import os
import re
from collections.abc import Iterator

from .. import __version__, settings
from ..cache.store import Store
from ..cache.store.folders import fault_of, layers
from ..util.file_digests import file_digest
from ..wheels.installation import Installation
from ..wheels.recorded_files import recorded_files


def problems_of_layers(installation: Installation, flavour: int, gpus: list[str]) -> Iterator[str]:
    """gpus: texts that hold the arch of each."""
    usable = [layer for layer in layers() if not fault_of(layer)]
    if not usable:
        return
    here = {"release": installation.release, "flavour": f"cu{flavour}", "package": __version__}
    with contextlib.suppress(OSError, KeyError):  # A lost compiler is a problem of its own.
        here["compiler"] = _compiler_digest(installation, flavour).hex()
    archs = _numbers(settings.ARCH.get() or " ".join(gpus))
    for layer in usable:
        try:
            cause = _why_none_fits(layer, here, archs)
        except OSError as error:
            cause = f"an entry cannot be read ({error.strerror})"
        if cause:
            yield (
                f"the layer {os.path.dirname(layer.folder)} of the compile cache can never hit here: {cause}. "
                f"Fill it again for this installation, or take it out of {settings.CACHE_LAYERS}."
            )


def _why_none_fits(layer: Store, here: dict[str, str], archs: set[str]) -> str | None:
    misfits = []
    for _, description, _ in layer.described():
        parts = description["parts"]
        found = [f"{name} {parts[name]}, not {value}" for name, value in here.items() if parts[name] != value]
        if found and found[-1].startswith("compiler"):  # Another release or flavour says more than its digest.
            found = found[:-1] or ["another build of the native compiler, as for another Python or CPU architecture"]
        if archs and parts["arch"] and not archs & _numbers(parts["arch"]):
            found.append(f"arch {parts['arch']}, not {' or '.join(f'sm_{each}' for each in sorted(archs))}")
        if not found:
            return None
        misfits.append(found)
    if not misfits:
        return "it has no entry in this version's format"
    nearest = min(misfits, key=len)
    return f"it was filled for {', and for '.join(nearest)}"


def _numbers(archs: str) -> set[str]:
    return set(re.findall(r"sm_?(\d+)", archs.lower()))


def _compiler_digest(installation: Installation, flavour: int) -> bytes:
    path = os.path.abspath(installation.compilers()[flavour])
    recorded = recorded_files(installation, f"nvidia-cutlass-dsl-libs-cu{flavour}").get(path)
    return recorded.sha256 if recorded and recorded.looks_untouched(os.stat(path)) else file_digest(path)
