import ast

from edits import After, Before, Wrap
from places import Place

FIXES = ["runtime-libs"]

LOOKUP = Place("base_dsl/env_manager.py", "get_prefix_dsl_libs")
CURES = r"_drop_stale_runtimes|\bexists\b|\bis_?file\b"
SIGN_OF_A_CURE = LOOKUP.text(CURES)

HELPER = '''
def _drop_stale_runtimes(libs: str | None) -> str:
    """
    Return the library list `libs` without the runtimes that are not on this machine.

    Some releases export their runtime's path on import, and job schedulers forward it
    to other machines. Any other missing library stays, to be reported as an error.
    """
    kept = []
    for entry in (libs or "").split(os.pathsep):
        if Path(entry).name == "libcute_dsl_runtime.so" and not os.path.exists(entry):
            warnings.warn(f"Ignoring the runtime {entry}: no such file.")
        else:
            kept.append(entry)
    return os.pathsep.join(kept)


'''

HANDLER = """
except UserWarning:
    raise  # Under `-W error`, do not take it for a failed discovery.
"""


EDITS = [
    Before(LOOKUP, HELPER),
    Wrap(LOOKUP.find(ast.Call, "get_str_env_var"), "_drop_stale_runtimes"),
    Wrap(LOOKUP.find(ast.Call, "os", "getenv"), "_drop_stale_runtimes"),
    Before(LOOKUP.find(ast.ExceptHandler, "log"), HANDLER),
]

# From 4.9 on.
FILE = "cutlass_dsl/cutlass_env_manager.py"
LATER = Place(FILE, LOOKUP.name)
LATER_EDITS = [
    After(Place(FILE).find(ast.Import, "sys"), "import warnings"),
    Before(LATER, HELPER),
    Wrap(LATER.find(ast.Call, "get_str_env_var", "prefix"), "_drop_stale_runtimes"),
    After(
        LATER.find(ast.Assign, "cute_dsl_libs"),
        "cute_dsl_libs = _drop_stale_runtimes(cute_dsl_libs)",
    ),
    Before(LATER.find(ast.ExceptHandler, "log"), HANDLER),
]
MOVED = [(LATER.text(CURES), LATER_EDITS)]
