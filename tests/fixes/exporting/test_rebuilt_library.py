import ctypes
from pathlib import Path

from cutlass import DSLRuntimeError, cute

from fixes_support import output_of


def build_and_load(version):
    Path("k.c").write_text(f"int version = {version};")
    output_of("cc", "-shared", "k.c", "-o", "k.so")
    path = str(Path("k.so").absolute())
    try:
        cute.runtime.load_module(path)
    except DSLRuntimeError as error:
        return "refused" if "has changed" in str(error) else str(error)
    return ctypes.c_int.in_dll(ctypes.CDLL(path), "version").value


def scenario():
    return [build_and_load(version) for version in (1, 1, 2)]


def test_same_path(fault):
    fault(scenario, cured=[1, 1, "refused"], symptom=[1, 1, 1])
