from pathlib import Path

from fixes_support import compile_store


def scenario():
    compile_store("--gpu-arch sm_80").export_to_c(".", "k")
    return Path("k.o").read_bytes()[:4]


def test_export_in_a_fresh_process(fault):
    fault(scenario, cured=b"\x7fELF", error="Symbols not found", CUTE_DSL_ARCH="sm_90a")
