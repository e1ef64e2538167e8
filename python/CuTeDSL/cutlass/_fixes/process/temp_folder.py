"""Where no temporary directory is writable, as in a read-only container, `import cutlass` fails.

A module of the DSL asks for one as it is imported, only to work out where its own cache would be. This gives it an
answer for that long. A later write there fails as in any folder that cannot be written.
"""

import os
import tempfile
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed.overlay import on_import
from cutlass_dsl_fixed.settings import CACHE_DIR

NEEDS = ("cache-folder",)


@on_import("cutlass.base_dsl.cache_helpers")
def name_a_folder_that_cannot_exist(module: ModuleType) -> Iterator[None]:
    if CACHE_DIR.text() or _has_a_temp_folder():
        yield
        return
    tempfile.tempdir = os.path.join(os.devnull, "no-temp-folder")
    try:
        yield
    finally:
        tempfile.tempdir = None


def _has_a_temp_folder() -> bool:
    try:
        return bool(tempfile.gettempdir())
    except FileNotFoundError:
        return False
