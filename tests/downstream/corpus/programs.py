"""Every program of the corpus, by name. Nothing here traces or compiles until a program's `run` is called."""

import os

from . import of_b12x, of_cudnn, of_flash_attention, of_flashinfer, of_liger, of_quack, of_sglang, of_vllm
from .examples import examples

UNINSTALLED = (of_vllm.library, of_sglang.library, of_b12x.library, of_liger.library, of_liger.older)


def programs():
    """Those of the libraries, and NVIDIA's examples if UPSTREAM_CHECKOUT names a checkout."""
    found = [*of_flash_attention.library, *of_quack.library, *of_flashinfer.library, *of_cudnn.library]
    found += [program for library in UNINSTALLED for program in library]
    if checkout := os.environ.get("UPSTREAM_CHECKOUT"):
        found += examples(checkout)
    by_name = {program.name: program for program in found}
    assert len(by_name) == len(found), "two programs share a name"
    return by_name
