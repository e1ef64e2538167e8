"""Where PyTorch is installed, a child forked after a TVM-FFI compile gets error 3 from cuInit. On older releases
`import cutlass` is enough.

The DSL imports tvm_ffi, which calls torch.cuda.is_available(). That initialises CUDA, unless PyTorch is told to ask
NVML, as it is here for the length of that import.
"""

import os
import sys
from collections.abc import Iterator
from types import ModuleType

from cutlass_dsl_fixed.overlay import on_import

_ASK_WITHOUT_CUDA = "PYTORCH_NVML_BASED_CUDA_CHECK"


@on_import("cutlass.base_dsl.tvm_ffi_builder")
def have_pytorch_ask_nvml(package: ModuleType) -> Iterator[None]:
    if "tvm_ffi" in sys.modules or _ASK_WITHOUT_CUDA in os.environ:
        yield
        return
    os.environ[_ASK_WITHOUT_CUDA] = "1"
    try:
        yield
    finally:
        os.environ.pop(_ASK_WITHOUT_CUDA, None)
