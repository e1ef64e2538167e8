"""After `import cutlass`, `import utils`, `import common` and even `import torch` may find the DSL's modules.

The compiler's module appends its own folder to sys.path. This takes it off again.
"""

import sys
from typing import Any

from cutlass_dsl_fixed.overlay import Original, wraps


@wraps("cutlass.base_dsl.compiler:Compiler.__init__", until="4.8.0")
def take_the_folder_off_the_path(*args: Any, original: Original, **kwargs: Any) -> None:
    """The compiler's module adds it, and the import goes on to make a Compiler."""
    from cutlass.base_dsl.compiler import _SCRIPT_PATH

    original(*args, **kwargs)
    # By identity: an equal entry is one that the program added.
    sys.path[:] = [entry for entry in sys.path if entry is not _SCRIPT_PATH]
