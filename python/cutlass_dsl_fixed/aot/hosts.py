"""The CPU that will run a library, as people spell it."""

import os
import re

from .errors import BuildError

_HOSTS = {"x86_64": "x86_64", "x86-64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def cross_host(host: str | None) -> str | None:
    """The CPU to cross-build for, or None if `host` is this machine's."""
    native = os.uname().machine
    named = re.search("|".join(_HOSTS), (host or native).lower())
    machine = _HOSTS[named[0]] if named else host
    if machine in (native, None):
        return None
    if machine != "aarch64":
        raise BuildError(f"cannot build for the host {host!r}. Use {' or '.join(dict.fromkeys([native, 'aarch64']))}.")
    return machine
