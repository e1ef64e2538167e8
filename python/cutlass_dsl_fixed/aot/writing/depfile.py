"""What a library was built from, in the Makefile syntax that Make, Ninja and CMake read."""

import os
import re
from pathlib import Path

from ...util.whole_files import replacing


def depfile_text(target: Path, sources: list[str]) -> bytes:
    names = [_escaped(source) for source in sources]
    rule = " \\\n  ".join([f"{_escaped(os.fspath(target))}:", *names])
    # A rule for each source, so that Make goes on when one has been deleted.
    return os.fsencode("".join([rule, "\n", *(f"\n{name}:\n" for name in names)]))


def _escaped(path: str) -> str:
    return re.sub(r"(\\*)([ \t#])", r"\1\1\\\2", path).replace("$", "$$")


def write_depfile(path: Path, target: Path, sources: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A build writes through no link, except one to a pipe or a device, as /dev/stdout is.
    if path.is_symlink() and (path.is_file() or not path.exists()):
        path.unlink()
    with replacing({path.name: os.fspath(path)}) as folder:
        Path(folder, path.name).write_bytes(depfile_text(target, sources))
