"""32 Hopper kernels of flash-attention and quack, the slowest to compile first.

Each is one call of a public entry point, which compiles one kernel and gives the same bits on every run:

    kernel.run(*kernel.tensors())
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import torch
from flash_attn.cute import flash_attn_func
from quack.cross_entropy import cross_entropy_fwd
from quack.rmsnorm import rmsnorm_fwd
from quack.softmax import softmax_bwd, softmax_fwd
from quack.topk import topk_fwd

ROWS = 256
HALVES = (torch.bfloat16, torch.float16)


class Kernel(NamedTuple):
    entry_point: Callable
    inputs: list[tuple[tuple[int, ...], torch.dtype]]

    def empty_tensors(self, device="cuda"):
        """Enough to compile with. Within a FakeTensorMode they need no GPU."""
        return [torch.empty(shape, dtype=dtype, device=device) for shape, dtype in self.inputs]

    def tensors(self, device="cuda"):
        """The same random ones on every run."""
        seeded = torch.Generator(device).manual_seed(0)
        return [
            each.normal_(generator=seeded) if each.is_floating_point() else each.random_(ROWS, generator=seeded)
            for each in self.empty_tensors(device)
        ]

    def run(self, *tensors):
        """Returns a list of the output tensors."""
        result = self.entry_point(*tensors)
        return [each for each in (result if isinstance(result, tuple) else [result]) if each is not None]


def _kernels():
    for width, causal, dtype in product((256, 128, 96, 64), (True, False), HALVES):
        name = f"attention-{width}-{'causal' if causal else 'full'}-{str(dtype).removeprefix('torch.')}"
        yield name, Kernel(partial(flash_attn_func, causal=causal), [((2, 1024, 8, width), dtype)] * 3)
    for columns, k in ((256, 8), (64, 4)):
        yield f"topk-{columns}", Kernel(partial(topk_fwd, k=k), [((ROWS, columns), torch.float32)])
    for columns in (32768, 8192, 4096, 1024):
        matrix = (ROWS, columns), torch.bfloat16
        yield f"rmsnorm-{columns}", Kernel(rmsnorm_fwd, [matrix, ((columns,), torch.float32)])
        yield f"softmax-{columns}", Kernel(softmax_fwd, [matrix])
        yield f"cross-entropy-{columns}", Kernel(cross_entropy_fwd, [matrix, ((ROWS,), torch.int64)])
    for columns in (8192, 1024):
        yield f"softmax-backward-{columns}", Kernel(softmax_bwd, [((ROWS, columns), torch.bfloat16)] * 2)


KERNELS = dict(_kernels())
