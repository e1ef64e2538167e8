import os
from unittest import mock

from cutlass import cute

from fixes_support import compile_store, output_of, preload_runtime

# In place of the runtime's, so that no driver is needed.
LOAD = "int _cudaLibraryLoadData(long *library) { static long made; *library = ++made; return 0; }"


def scenario():
    preload_runtime()
    with open("k.o", "wb") as code, open("load.c", "w") as source:
        code.write(compile_store().dump_to_object("shared"))
        source.write(LOAD)
    output_of("cc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "k.o", "load.c", "-o", "k.so")
    users = [cute.runtime.load_module(os.path.abspath("k.so")).shared for _ in range(2)]
    for each in users:
        each.num_devices = 0
        each.to()
    unloads = []
    with mock.patch("cuda.bindings.runtime.cudaLibraryUnload") as unload:
        for each in reversed(users):
            each.jit_module.unload()
            unloads.append(unload.call_count)
    return unloads


def test_the_last_user_unloads(fault):
    fault(scenario, cured=[0, 1], symptom=[1, 2])
