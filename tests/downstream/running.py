"""Running real_kernels.py in a fresh process."""

import json

import real_kernels

from harness import run_python

# For comparing binaries with stock's. This fix is meant to change them, and the corpus checks what it changes.
STOCKS_ADDRESSES = {"CUTLASS_DSL_FIXED_DISABLE": "wide-addresses"}


def compile_kernels(arch, names, **variables):
    """The process, whose `value` maps each name to its records."""
    done = run_python(real_kernels.__file__, arch, *names, cold=True, **real_kernels.settings(arch) | variables)
    done.value = json.loads(done.stdout.splitlines()[-1])
    return done


def binaries(done):
    return {name: [record["binary"] for record in records] for name, records in done.value.items()}
