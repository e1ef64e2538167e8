import ast

from edits import After, Before
from places import Place

FIXES = ["torch-compile"]

FILE = "cute/runtime.py"
FROM_DLPACK = Place(FILE, "from_dlpack")
SIGN_OF_A_CURE = FROM_DLPACK.text(r"dynamo|\bdisable\b")

EDITS = [
    After(Place(FILE).find(ast.Import, "operator"), "import sys"),
    Before(
        FROM_DLPACK.find(ast.Assign, "envar"),
        """
        # Under torch.compile the tensor is fake and has no memory, so leave the graph.
        if "torch._dynamo" in sys.modules:
            torch_compiler = sys.modules["torch"].compiler
            if torch_compiler.is_dynamo_compiling():
                flags = {"enable_tvm_ffi": enable_tvm_ffi, "force_tf32": force_tf32}
                eager = torch_compiler.disable(from_dlpack)
                return eager(tensor_dlpack, assumed_align, use_32bit_stride, **flags)
        """,
    ),
]
