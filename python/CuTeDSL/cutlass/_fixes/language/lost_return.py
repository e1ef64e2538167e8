"""A compiled function gives 0 whatever it returns, and a call of a `@cute.jit` function gives a dead value.

A compiled function returns CUDA's status. A call of a `@cute.jit` function returns what the trace did, which is right
only for a value that was known then. In place of a lost value, this gives an object that raises on any use.
"""

import warnings
import weakref
from typing import Any

from cutlass_dsl_fixed.dsl import targets
from cutlass_dsl_fixed.dsl.arguments import is_named_tuple
from cutlass_dsl_fixed.dsl.compilation import Compilation
from cutlass_dsl_fixed.dsl.errors import user_error
from cutlass_dsl_fixed.overlay import Original, step, wraps

CHANGES_RESULTS = True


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
            "Write it to a tensor."
        )


_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = "bool int float complex index round trunc floor ceil neg pos abs invert eq ne lt le gt ge hash str format"
_OTHERS += " len iter getitem setitem contains call array"
for _name in (*_BINARY.split(), *(f"r{each}" for each in _BINARY.split()), *_OTHERS.split()):
    setattr(LostValue, f"__{_name}__", LostValue._refuse)


@step(targets.TRACE)
def note_what_is_returned(compilation: Compilation, returned: Any) -> None:
    compilation.returns_a_value = not (returned is None or (type(returned) is int and returned == 0))


@step(targets.BUILD_HOST_FUNCTION)
def replace_a_lost_value(compilation: Compilation, name: str) -> None:
    result = compilation.result
    if compilation.compiler is None:
        compilation.result = _without_run_time_numbers(result, name)
    elif compilation.returns_a_value and hasattr(result, "to") and not _is_for_tvm_ffi(result):
        _make_calls_return(result, LostValue(name))


def _is_for_tvm_ffi(compiled: Any) -> bool:
    return any(each.__name__.startswith("TVMFFI") for each in type(compiled).__mro__)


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


def _make_calls_return(compiled: Any, lost: LostValue) -> None:
    """Every call goes through an executor that `to` makes. On the instances, so that other functions pay nothing."""
    make, owner = type(compiled).to, weakref.ref(compiled)

    def to(device: Any = None) -> Any:
        executor = make(owner(), device)
        run, runner = type(executor).run_compiled_program, weakref.proxy(executor)

        def run_compiled_program(exe_args: Any) -> LostValue:
            run(runner, exe_args)
            return lost

        executor.run_compiled_program = run_compiled_program
        return executor

    compiled.to = to


@wraps("cutlass.base_dsl.diagnostics:report_warning", since="4.9.0")
def never_raise_that_warning(warn_id: Any, *, original: Original, stacklevel: int = 2, **fields: Any) -> None:
    """Where a filter turns warnings into errors, the DSL's own would refuse a program that ignores the value."""
    try:
        original(warn_id, stacklevel=stacklevel + 1, **fields)
    except Warning as warning:
        if warn_id.name != "HOST_JIT_RETURNS_STAGED":
            raise
        warnings.showwarning(warning, type(warning), fields["filename"], fields["lineno"])
