"""The DSL that this process runs, which pip may replace on disk at any time."""

import functools
import os
from typing import Any, NamedTuple

from ..wheels.installation import Installation, loaded_compiler


class Loaded(NamedTuple):
    installation: Installation
    compiler: str  # Its path.
    status: os.stat_result  # Of that file.

    def compiler_was_replaced(self) -> bool:
        then, now = self.status, os.stat(self.compiler)
        return (then.st_ino, then.st_size, then.st_mtime_ns) != (now.st_ino, now.st_size, now.st_mtime_ns)


@functools.cache
def loaded_dsl() -> Loaded:
    """First called as `cutlass` is imported."""
    compiler = os.path.abspath(loaded_compiler())
    return Loaded(Installation.imported(), compiler, os.stat(compiler))


def release() -> str:
    return loaded_dsl().installation.release


def dsl_objects() -> list[Any]:
    from cutlass.cutlass_dsl import CuTeDSL

    return [*CuTeDSL._instances.values()] or [CuTeDSL._get_dsl()]
