"""A compiled function gives 0 whatever it returns, and a call of a `@cute.jit` function gives a dead value.

A compiled function returns CUDA's status. A call of a `@cute.jit` function returns what the trace did, which is right
only for a value that was known then. In place of a lost value, this gives an object that raises on any use.
"""

import copy
import warnings
from typing import Any

from cutlass_dsl_fixed.overlay import Original, step, wraps
from cutlass_dsl_fixed.settings import DISABLE
from cutlass_dsl_fixed.signature.arguments import is_named_tuple
from cutlass_dsl_fixed.upstream import targets
from cutlass_dsl_fixed.upstream.compilation import Compilation
from cutlass_dsl_fixed.upstream.dsl_errors import user_error

CHANGES_RESULTS = True
_RETURNS_A_VALUE = "its result"  # Among the findings of a trace.


class LostValue:
    def __init__(self, function: str) -> None:
        self._function = function

    def __repr__(self) -> str:
        """A prompt shows a result that nobody asked for."""
        return f"<the value that `{self._function}` returned, which is lost>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Python and its tools probe for such names.
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise user_error(
            f"the value that `{self._function}` returns is lost: a host function cannot return it to Python. "
            f"Write it to a tensor. {DISABLE}=lost-return disables this check."
        )


_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = "bool int float complex index round trunc floor ceil neg pos abs invert eq ne lt le gt ge hash str format"
_OTHERS += " len iter getitem setitem contains call array"
for _name in (*_BINARY.split(), *(f"r{each}" for each in _BINARY.split()), *_OTHERS.split()):
    setattr(LostValue, f"__{_name}__", LostValue._refuse)


@step(targets.TRACE)
def note_what_is_returned(compilation: Compilation, returned: Any) -> None:
    compilation.findings[_RETURNS_A_VALUE] = not (returned is None or (type(returned) is int and returned == 0))


@step(targets.BUILD_HOST_FUNCTION)
def replace_a_lost_value(compilation: Compilation, name: str) -> None:
    result = compilation.result
    if compilation.compiler is None:
        compilation.result = _without_run_time_numbers(result, name)
    elif compilation.findings.get(_RETURNS_A_VALUE) and hasattr(result, "execution_args"):
        result.execution_args.lost_value = LostValue(name)  # The function's copies and executors share that object.


def _without_run_time_numbers(value: Any, name: str) -> Any:
    if type(value) in (tuple, list) or is_named_tuple(value):
        items = [_without_run_time_numbers(each, name) for each in value]
        is_same = all(a is b for a, b in zip(items, value, strict=True))
        return value if is_same else getattr(value, "_make", type(value))(items)
    if value is None:
        return None
    from cutlass._mlir_helpers.arith import ArithValue
    from cutlass.base_dsl.typing import Numeric

    return LostValue(name) if isinstance(value.value if isinstance(value, Numeric) else value, ArithValue) else value


@wraps("cutlass.base_dsl.jit_executor:JitExecutor.__init__")
def make_calls_return_it(self: Any, *args: Any, original: Original, **kwargs: Any) -> None:
    """Every call without TVM-FFI goes through an executor. On the instance, so that other functions pay nothing."""
    original(self, *args, **kwargs)
    lost = getattr(getattr(self.jit_module, "execution_args", None), "lost_value", None)
    if isinstance(lost, LostValue):
        twin = copy.copy(self)  # To refer to `self` would make a cycle, which keeps the kernels loaded.

        def run_compiled_program(exe_args: Any) -> LostValue:
            twin.run_compiled_program(exe_args)
            return lost

        self.run_compiled_program = run_compiled_program


@wraps("cutlass.base_dsl.diagnostics:report_warning", since="4.9.0")
def never_raise_that_warning(warn_id: Any, *, original: Original, stacklevel: int = 2, **fields: Any) -> None:
    """Where a filter turns warnings into errors, the DSL's own would refuse a program that ignores the value."""
    try:
        original(warn_id, stacklevel=stacklevel + 1, **fields)
    except Warning as warning:
        if warn_id.name != "HOST_JIT_RETURNS_STAGED":
            raise
        warnings.showwarning(warning, type(warning), fields["filename"], fields["lineno"])
