"""A compile for TVM-FFI spends time on a C header that its export never writes.

That is a tenth of a cache hit. The DSL keeps an error from this stage for whoever asks for a header, so this gives one.
"""

from cutlass_dsl_fixed.overlay import step
from cutlass_dsl_fixed.upstream import compilation, targets


@step(targets.DECLARE_ARGUMENTS)
def prepare_no_header_for_tvm_ffi() -> None:
    if compilation.is_for_tvm_ffi():
        raise ValueError("the function was compiled for TVM-FFI. Compile it without --enable-tvm-ffi")
