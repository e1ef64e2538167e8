import ast

from edits import After, Before
from places import Place

FIXES = ["header-layout"]

FILE = "cute/export/c_header_generator.py"
ARGUMENTS = Place(FILE, "CuteCHeaderGenerator._generate_arguments")
SIGN_OF_A_CURE = ARGUMENTS.text(r"\b(JitArgAdapterRegistry|as_numeric|Int32)\b")

ADAPTERS = "cutlass.base_dsl.runtime.jit_arg_adapters"

EDITS = [
    After(
        Place(FILE).find(ast.ImportFrom, "ExecutionArgs"),
        f"from {ADAPTERS} import JitArgAdapterRegistry",
    ),
    Before(
        ARGUMENTS.find(ast.Assign, "arg", "_get_cute_algebra_type"),
        """
        # Python ints are static only in a Shape, Stride, etc. Elsewhere the
        # compile adapts them to runtime arguments, so do the same here.
        adapt = JitArgAdapterRegistry.get_registered_adapter(arg)
        if adapt and not is_cute_algebra_type(arg_type):
            arg = adapt(arg)
        """,
    ),
]
