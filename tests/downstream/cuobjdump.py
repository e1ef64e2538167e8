"""What NVIDIA's cuobjdump says about the kernels in a cubin."""

import re
from importlib.metadata import files

from harness import sh

# From sm_90 on, it counts this much of CUDA's own in the shared memory of a kernel that uses any.
RESERVED_SHARED_BYTES = 1024


def resource_usage(cubin):
    """By kernel: its registers, local bytes and static shared bytes."""
    (program,) = (each.locate() for each in files("nvidia-cuda-cuobjdump") if each.name == "cuobjdump")
    found = re.findall(
        r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+) LOCAL:(\d+)", sh(program, "-res-usage", cubin).stdout
    )
    return {
        name: [int(registers), int(stack) + int(local), int(shared) and int(shared) - RESERVED_SHARED_BYTES]
        for name, registers, stack, shared, local in found
    }
