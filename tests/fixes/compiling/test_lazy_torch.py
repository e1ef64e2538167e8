import os
import sys

VARIABLE = "PYTORCH_NVML_BASED_CUDA_CHECK"


def scenario():
    during = []

    class Watcher:
        def find_spec(self, name, *_):
            if name == "tvm_ffi.core":
                during.append(os.environ.get(VARIABLE))

    sys.meta_path.insert(0, Watcher())
    from fixes_support import compile_store

    compile_store("--gpu-arch sm_80 --enable-tvm-ffi")
    return during, os.environ.get(VARIABLE)


def test_pytorch_is_told_during_that_import_alone(fault):
    fault(scenario, cured=(["1"], None), symptom=([None], None), cold=True)
