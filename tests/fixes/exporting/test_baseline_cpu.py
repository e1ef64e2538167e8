import platform

from fixes_support import compile_store, preload_runtime


def scenario():
    preload_runtime()
    cpu = "x86-64" if platform.machine() == "x86_64" else "generic"
    target = f"llvm -mtriple={platform.machine()}-unknown-linux-gnu -mcpu={cpu}"
    baseline = compile_store(f"--gpu-arch sm_80 --host-target '{target}'")
    return compile_store().dump_to_object("k") == baseline.dump_to_object("k")


def test_default_is_the_baseline(fault):
    fault(scenario, cured=True, symptom=False)
