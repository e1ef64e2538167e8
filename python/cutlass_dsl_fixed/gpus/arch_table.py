"""The device attributes that follow from the arch.

Source: the CUDA Programming Guide's appendix "Compute Capabilities", whose figures CUDA 13.5 ships as
`cuda::arch_traits` in <cuda/__device/arch_traits.h>. The tests compare this table with that header.
"""

from .arch_names import capability

_KIB = 1024
_RESERVED = 1 * _KIB
# For each multiprocessor: shared memory, resident blocks and resident threads.
_MULTIPROCESSORS = {
    (8, 0): (164 * _KIB, 32, 2048),
    (8, 6): (100 * _KIB, 16, 1536),
    (8, 7): (164 * _KIB, 16, 1536),
    (8, 9): (100 * _KIB, 24, 1536),
    (9, 0): (228 * _KIB, 32, 2048),
    (10, 0): (228 * _KIB, 32, 2048),
    (10, 3): (228 * _KIB, 32, 2048),
    (10, 7): (228 * _KIB, 16, 1024),  # Its "oversized" 328 KiB is another attribute.
    (11, 0): (228 * _KIB, 24, 1536),
    (12, 0): (100 * _KIB, 24, 1536),
    (12, 1): (100 * _KIB, 24, 1536),
}
_ON_EVERY_ARCH = {
    "MAX_THREADS_PER_BLOCK": 1024,
    "MAX_BLOCK_DIM_X": 1024,
    "MAX_BLOCK_DIM_Y": 1024,
    "MAX_BLOCK_DIM_Z": 64,
    "MAX_GRID_DIM_X": 2**31 - 1,
    "MAX_GRID_DIM_Y": 2**16 - 1,
    "MAX_GRID_DIM_Z": 2**16 - 1,
    "MAX_SHARED_MEMORY_PER_BLOCK": 48 * _KIB,
    "RESERVED_SHARED_MEMORY_PER_BLOCK": _RESERVED,
    "TOTAL_CONSTANT_MEMORY": 64 * _KIB,
    "WARP_SIZE": 32,
    "MAX_REGISTERS_PER_BLOCK": 64 * _KIB,
    "MAX_REGISTERS_PER_MULTIPROCESSOR": 64 * _KIB,
}


def attributes_of(arch: str) -> dict[str, int]:
    """By their names in CUdevice_attribute, less the prefix."""
    major, minor = capability(arch)
    attributes = {"COMPUTE_CAPABILITY_MAJOR": major, "COMPUTE_CAPABILITY_MINOR": minor}
    if (major, minor) in _MULTIPROCESSORS:
        shared_memory, blocks, threads = _MULTIPROCESSORS[major, minor]
        attributes.update(
            _ON_EVERY_ARCH,
            MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=shared_memory,
            MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=shared_memory - _RESERVED,
            MAX_BLOCKS_PER_MULTIPROCESSOR=blocks,
            MAX_THREADS_PER_MULTIPROCESSOR=threads,
        )
    return attributes
