"""Which libraries a process loads: the usable entries of CUTE_DSL_LIBS, with exactly one runtime.

It only looks at files. It loads nothing and never writes the environment.
"""

import os
import re
from collections import namedtuple

from ..settings import LIBS
from ..util.elf import LIBRARY, Elf, UnloadableError
from ..util.typed_text import paths_in
from .installation import ROOT_NAME, Installation, InstallationError

RUNTIME = "libcute_dsl_runtime.so"

# `refusal` says why the entry is skipped, as in "is a link stub". It is None for one that is used.
Entry = namedtuple("Entry", "path is_runtime refusal")


class Resolution:
    def __init__(self, value: str, installation: Installation, flavour: int | None) -> None:
        """Judge `value`, a list as in CUTE_DSL_LIBS, for the compiler of this flavour."""
        self._repair = installation.reinstall_command(flavour)
        self._own = [os.path.join(folder, RUNTIME) for folder in installation.library_folders(flavour)]
        self.runtime: str | None = None
        self.entries = [self._judge(path) for path in _distinct_paths_in(value)]
        self.libraries: list[str] = [entry.path for entry in self.entries if not entry.refusal]
        self.searched: list[Entry] = []
        for path in self._own:
            if not self.runtime:
                self.searched.append(self._judge(path))
        if self.runtime and self.searched:
            self.libraries.insert(0, self.runtime)  # First, since the user's libraries may need it.

    def _judge(self, path: str) -> Entry:
        real = os.path.realpath(path)
        is_own = real in map(os.path.realpath, self._own)
        is_runtime = RUNTIME in (os.path.basename(path), os.path.basename(real))
        try:
            if any("/lib/stubs/" in each for each in (path, real)) and is_runtime and os.path.exists(real):
                raise UnloadableError("is a link stub, with no code in it")
            library = Elf(path)
            if library.kind != LIBRARY:
                raise UnloadableError("is an object file, not a shared library")
            is_runtime = is_runtime or library.soname() == RUNTIME
        except UnloadableError as error:
            return Entry(path, is_runtime, str(error))
        if not is_runtime:
            return Entry(path, False, None)
        if not is_own and (owner := self._other_owner(path) or self._other_owner(real)):
            return Entry(path, True, f"is the runtime of {owner}")
        if self.runtime:
            return Entry(path, True, f"is a second runtime, after {self.runtime}")
        # One spelling however it was reached: the list is part of the DSL's cache key.
        self.runtime = real if os.path.basename(real) == RUNTIME else path
        return Entry(self.runtime, True, None)

    def _other_owner(self, runtime: str) -> str | None:
        found = re.fullmatch(rf"(.*/{ROOT_NAME})/(?:cu\d+/)?lib/[^/]+", runtime)
        if not found:
            return None
        is_this_install = os.path.realpath(self._own[0]).startswith(os.path.realpath(found[1]) + os.sep)
        return "the other CUDA build" if is_this_install else "another install"

    def warnings(self, variable: str = LIBS.name) -> list[str]:
        return [
            f"skipping {entry.path} in {variable}: it {entry.refusal}. Remove it there, or unset the variable."
            for entry in self.entries
            if entry.refusal
        ]

    def required_runtime(self) -> str:
        if self.runtime:
            return self.runtime
        tried = [entry for entry in self.entries + self.searched if entry.refusal]
        reasons = "".join(f"\n  {entry.path} {entry.refusal}" for entry in tried)
        raise InstallationError(f"no usable {RUNTIME}. Tried:{reasons}\nTo repair the install, run:", self._repair)


def _distinct_paths_in(value: str) -> list[str]:
    """Absolute paths, each file once."""
    paths: dict[str, str] = {}
    for path in paths_in(value):
        # abspath would drop "link/..", and so name another file.
        path = os.path.realpath(path) if ".." in path.split(os.sep) else os.path.abspath(path)
        paths.setdefault(os.path.realpath(path), path)
    return list(paths.values())
