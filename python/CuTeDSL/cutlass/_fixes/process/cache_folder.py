"""Another machine's CUTE_DSL_CACHE_DIR or TMPDIR, or a read-only disk, fails the call after the compile has succeeded.

The DSL makes its cache folder outside the block that handles write errors. With this fix, a folder that cannot be
written costs one warning, and the compile goes on. So does a URL, which the DSL would take for a relative path.
"""

import os
import tempfile
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps
from cutlass_dsl_fixed.util.messages import warn_of_unwritable, warn_once
from cutlass_dsl_fixed.util.typed_text import unquoted
from cutlass_dsl_fixed.util.urls import is_a_url


@wraps("cutlass.base_dsl.cache_helpers:get_default_generated_ir_path")
def tolerate_a_missing_temp_folder(*args: Any, original: Original, **kwargs: Any) -> str:
    try:
        if is_a_url(folder := original(*args, **kwargs)):
            from cutlass_dsl_fixed.cache.store.location import url_for_a_directory

            if message := url_for_a_directory():
                warn_once(message)
                folder = original("CUTLASS_PYTHON")  # A DSL of this name has the same default, and no such variable.
        return os.path.expanduser(unquoted(folder))
    except OSError:
        # No temp folder at all is writable. Nothing can be read or made below this path, and the dump says so.
        return os.path.join(os.devnull, "no-temp-folder")


@wraps("cutlass.base_dsl.cache_helpers:dump_cache_to_path")
def skip_an_unwritable_folder(
    dsl_name: str, jit_function: Any, file: str, path: str | None = None, *args: Any, original: Original, **kwargs: Any
) -> None:
    from cutlass.base_dsl.cache_helpers import get_default_generated_ir_path

    folder = get_default_generated_ir_path(dsl_name) if path is None else path
    try:
        os.makedirs(folder, exist_ok=True)
        # The DSL hides write errors, so try a write here.
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        warn_of_unwritable(folder, error)
    else:
        original(dsl_name, jit_function, file, path, *args, **kwargs)
