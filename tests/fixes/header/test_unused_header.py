import sys

from fixes_support import compile_store


def scenario():
    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name == "_generate_arguments":
            prepared.append(frame)

    prepared = []
    sys.setprofile(watch)
    compile_store("--gpu-arch sm_80 --enable-tvm-ffi")
    sys.setprofile(None)
    return bool(prepared)


def test_a_compile_for_tvm_ffi_prepares_no_header(fault):
    fault(scenario, cured=False, symptom=True)
