"""A spec that exports flash-attention's forward kernel and quack's RMSNorm, as those libraries compile them."""

import real_kernels

from cutlass_dsl_fixed import aot


@aot.export(environment=real_kernels.settings)
def attention(arch):
    """Causal, with heads of 128 bfloats."""
    function, arguments, keywords = aot.capture(real_kernels.flash_forward, real_kernels.capability_of(arch))
    # Only Blackwell's kernel takes the optional hint max_seqlen_q, and one C function serves both.
    return function, [None if type(each) is int else each for each in arguments], keywords


@aot.export(environment=real_kernels.settings)
def rmsnorm(arch):
    """Rows of 4096 bfloats, with float weights."""
    return aot.capture(real_kernels.quack_rmsnorm, real_kernels.capability_of(arch))
