"""What `doctor --check` compiles."""

import cutlass
from cutlass import cute


@cute.kernel  # type: ignore[untyped-decorator]
def _kernel(number: cutlass.Int32) -> None:
    cute.printf("{}", number)


@cute.jit  # type: ignore[untyped-decorator]
def launch(number: cutlass.Int32) -> None:
    _kernel(number).launch(grid=(1, 1, 1), block=(1, 1, 1))


@cute.jit  # type: ignore[untyped-decorator]
def do_nothing(number: cutlass.Int32) -> None:
    pass
