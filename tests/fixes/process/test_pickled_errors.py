import pickle

from cutlass.base_dsl.common import DSLCudaRuntimeError

from harness import fresh


def scenario():
    error = DSLCudaRuntimeError(100, "cudaErrorNoDevice")
    copy = pickle.loads(pickle.dumps(error))
    return type(copy) is DSLCudaRuntimeError, str(copy) == str(error), copy.error_code


def test_a_cuda_error(fault):
    fault(scenario, cured=(True, True, 100), error="TypeError: .*missing 1 required positional")


def test_every_error_survives_pickling():
    def scenario():
        import pickle
        import sys
        import threading

        from cutlass._mlir import ir
        from cutlass.base_dsl import ast_helpers, common
        from cutlass.cutlass_dsl.tvm_ffi_provider import CUDADialectError

        import kernels as k

        @k.cute.jit
        def bad_view(data: k.cute.Tensor):
            k.cute.domain_offset((1, 2, 3), data)

        def raised(action, *arguments, **keywords):
            try:
                action(*arguments, **keywords)
            except Exception as error:
                return error

        with ir.Context():
            errors = [raised(ir.Module.parse, "bad")]
        errors += [raised(k.cute.compile, *each) for each in ([k.scale], [bad_view, k.scale_arguments()[1]], [len])]
        errors += [raised(k.compile_scale, options) for options in (f"{k.PLAIN} --ptxas-options=-x", "--gpu-arch x")]
        errors += [common.DSLRuntimeError("ICE", cause=errors[0], context={"lock": threading.Lock()})]
        errors += [common.DSLWarning("odd"), ast_helpers.DSLOptimizationWarning("slow")]
        errors += [CUDADialectError("CUDA Error Code: 2")]
        modules = [module for name, module in sys.modules.items() if name.startswith("cutlass.")]
        kinds = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
        kinds = {each for each in kinds if issubclass(each, Exception) and each.__module__.startswith("cutlass.")}
        for kind in kinds - {*map(type, errors)}:
            if not raised(kind, "text"):
                errors.append(kind("text"))
        copies = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(errors))))
        return len(errors), [
            repr(a) for a, b in zip(errors, copies, strict=True) if (type(a), str(a)) != (type(b), str(b))
        ]

    count, changed = fresh(scenario, CUTE_DSL_ARCH="sm_90a").value
    assert count > 12
    assert changed == []
