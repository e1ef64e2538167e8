"""On a GPU: `quack_numbers.py quack` saves quack's results, and then `quack_numbers.py wheel` holds a wheel to them."""

import sys

import torch

CASES = [(torch.bfloat16, 4096), (torch.float32, 1024), (torch.bfloat16, 65536)]  # As in quack_wheel/spec.py.
EPS = 1e-3


def save_quacks():
    import quack

    torch.manual_seed(0)
    inputs = [(torch.randn(37, n, device="cuda", dtype=dtype), torch.randn(n, device="cuda")) for dtype, n in CASES]
    torch.save([(x, w, quack.softmax(x), quack.rmsnorm(x, w, eps=EPS)) for x, w in inputs], "quack.pt")


def check_the_wheel():
    import fast_kernels

    def both(x, weight):
        return fast_kernels.softmax(x=x), fast_kernels.rmsnorm(eps=EPS, weight=weight, x=x)

    wrong = 0
    for way, function in {"eager": both, "compiled": torch.compile(both, fullgraph=True)}.items():
        for x, weight, *expected in torch.load("quack.pt"):
            for name, got, quacks in zip(("softmax", "rmsnorm"), function(x, weight), expected, strict=True):
                is_equal = torch.equal(got, quacks)
                wrong += not is_equal
                verdict = "equal" if is_equal else f"differs by {(got.float() - quacks.float()).abs().max().item()}"
                print(way, name, x.dtype, tuple(x.shape), verdict)
    imported = [name for name in ("cutlass", "quack") if name in sys.modules]
    assert not wrong and not imported, f"{wrong} results differ, and it imported {imported}"


if __name__ == "__main__":
    {"quack": save_quacks, "wheel": check_the_wheel}[sys.argv[1]]()
