import re

from fixes_support import compile_store, header_of


def scenario():
    return re.findall(r"(\w+) k_Kernel_Module_Load\(", header_of(compile_store()))


def test_return_type(fault):
    fault(scenario, cured=["cudaError_t"], symptom=["void"])
