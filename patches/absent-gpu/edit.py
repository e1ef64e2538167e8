import ast

from edits import After, Before
from places import Place

FIXES = ["mixed-gpus"]

VALIDATE = Place("base_dsl/jit_executor.py", "JitCompiledFunction._validate_engine")
SIGN_OF_A_CURE = VALIDATE.text(r"arch\b")
BUILD = Place("base_dsl/dsl.py", "BaseDSL.generate_mlir")

EDITS = [
    After(
        BUILD.find(ast.Assign, "compile_and_cache"),
        """
        if not no_jit_engine:
            jit_function.stated_arch = self.compile_options.gpu_arch
        """,
    ),
    Before(
        VALIDATE.find(ast.If, "engine"),
        """
        if self.engine is None and (arch := getattr(self, "stated_arch", None)):
            problem = f"This function was compiled for {arch}, not for this GPU."
            way_out = "Pass another --gpu-arch, or export it with export_to_c."
            raise DSLRuntimeError(problem, suggestion=way_out)
        """,
    ),
]
