from edits import Before
from places import Place

FIXES = ["checked-arguments"]

COMPILED = Place("cutlass_dsl/cuda_jit_executor.py", "CudaDialectJitCompiledFunction")
SIGN_OF_A_CURE = COMPILED.text(r"def __call__")

COUNTED_CALL = """
def __call__(self, *given: Any, **named: Any) -> int | None:
    # A surplus argument would take the place of the pointer to the status.
    # An object file does not say how many workspaces its function takes.
    most = self.execution_args._meta.arg_count + self.total_added_arguments
    if len(given) > most and not self.load_from_binary:
        counts = {"expected": most, "provided": len(given)}
        raise DSLUserCodeError(DiagId.CALL_TOO_MANY_ARGS, **counts)
    return super().__call__(*given, **named)

"""

EDITS = [Before(COMPILED.text(r"@\S+(?=\s+def num_devices)"), COUNTED_CALL)]
