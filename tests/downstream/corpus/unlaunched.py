"""Everything of a compile but the passes, and everything of a call but the launch."""

import ctypes
import time
import traceback
from unittest import mock

import cutlass
from cutlass.base_dsl.dsl import BaseDSL
from cutlass.cutlass_dsl.cuda_jit_executor import CudaDialectJitCompiledFunction

from .real_arguments import NoRealTensor, real


class Traced(BaseException):
    """Ends a script that would go on to check results that nothing computed."""


class StandInCompiler:
    """Keeps each traced module, and returns the DSL's own compiled function, whose native code does nothing.

    A script ends at its first launch of a function of its own, or at the compile that follows that function's.
    """

    def __init__(self, is_for_a_script):
        self.modules = []
        self.launches = []  # The number of arguments that the native code got, at each call.
        self.seconds = 0.0  # The CPU time that was spent here.
        self._is_for_a_script, self._is_ending = is_for_a_script, False
        self._examples = []

    def install(self):
        for dsl in _with_subclasses(BaseDSL):
            dsl.compile_and_cache = lambda *args, **kwargs: self._compile(*args, **kwargs)

    def call_each_with_its_examples(self):
        """Many programs only compile. For each module, this gives the error of those calls, or None."""
        self._is_ending = False
        return [_error_of_calls(*each) if each else None for each in self._examples]

    def _compile(
        self, dsl, module, digest, name, pipeline, signature, *_, funcBody, dynamic_args, dynamic_kwargs, **__
    ):
        self._end_a_script()
        start = time.process_time()
        self.modules.append(module.operation.get_asm(print_generic_op_form=True))
        # The DSL compiles helpers of its own, to convert a script's inputs.
        self._is_ending = self._is_for_a_script and not funcBody.__code__.co_filename.startswith(cutlass.__path__[0])
        if dsl.compile_options.enable_tvm_ffi:
            function = mock.MagicMock(side_effect=lambda *_, **__: self._end_a_script())  # Its calls are all native.
            self._examples.append(None)
        else:
            function = CudaDialectJitCompiledFunction(
                ir_module=module,
                engine=mock.MagicMock(),
                capi_func=_NativeCode(self._launch),
                signature=signature,
                function_name=name,
                kernel_info={},
                jit_time_profiling=False,
                jit_function_artifacts=None,
                dynamic_args=dynamic_args,
                dynamic_kwargs=dynamic_kwargs,
                has_gpu_module=False,
            )
            self._examples.append((function, dynamic_args, dynamic_kwargs))
        self.seconds += time.process_time() - start
        return function

    def _launch(self, arguments):
        self.launches.append(len(arguments))
        self._end_a_script()

    def _end_a_script(self):
        if self._is_ending:
            raise Traced
        return mock.DEFAULT  # As a side effect, it leaves the mock's result alone.


def _error_of_calls(function, args, kwargs):
    try:
        for batch in (5, 2):
            function(*real(args, batch), **{name: real(value, batch) for name, value in kwargs.items()})
    except NoRealTensor:
        return None
    except Exception:
        return traceback.format_exc()
    return None


class _NativeCode:
    restype = ctypes.c_int32

    def __init__(self, launch):
        self.launch = launch

    def __call__(self, arguments):
        self.launch(arguments)


def _with_subclasses(cls):
    return [cls, *(each for child in cls.__subclasses__() for each in _with_subclasses(child))]
