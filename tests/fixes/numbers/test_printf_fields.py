import ctypes
import os
import tempfile

from cutlass import Int64, cute

from harness import RELEASE, STOCK, fresh


def scenario():
    @cute.jit
    def f(n: Int64):
        cute.printf("%d {}", n, 6_000_000_000)

    with tempfile.TemporaryFile("w+") as file:
        real = os.dup(1)
        os.dup2(file.fileno(), 1)
        f(6_000_000_000)
        ctypes.CDLL(None).fflush(None)
        os.dup2(real, 1)
        file.seek(0)
        return file.read()


def test_all_64_bits_are_shown(fault):
    fault(scenario, cured="6000000000 6000000000\n", symptom="1705032704 1705032704\n")


def print_many(largest):
    import ctypes

    from cutlass import Float16, Float32, Int32, Int64, Uint8, Uint32, Uint64, cute

    @cute.jit
    def f(n: Int64, i: Int32, x: Float32):
        cute.printf(f"{n:12} {i:+4} {x:6.3} {x:.2f} {n:x} {n + 1}")
        cute.printf("{:12} {:.1f} {}", n, x, i)
        cute.printf("%x %-12i| 100%% %d %lld %ld", n, n, Uint64(-n), i, Uint32(n // 2))
        cute.printf(2**31, -(2**63), largest)
        cute.printf("{} %d {} {} {} {} {}", (1, 2), i, n, x, i < 0, Uint8(i), Float16(x))
        cute.printf("%d %5.2f %lld %x %c", i, x, n, 0xFFFFFFFF, 65)

    f(6_000_000_000, -3, 1.5)
    ctypes.CDLL(None).fflush(None)


def test_each_field_fits_its_value():
    ours, stocks = (each.stdout.splitlines() for each in (fresh(print_many, 2**64 - 1), fresh(print_many, 0, **STOCK)))
    assert ours == [
        "  6000000000   -3    1.5 1.50 165a0bc00 6000000001",
        "  6000000000 1.5 -3",
        f"165a0bc00 6000000000  | 100% {2**64 - 6_000_000_000} -3 3000000000",
        f"{2**31}, {-(2**63)}, {2**64 - 1}",
        "(1,2) -3 6000000000 1.500000 1 253 1.500000",
        "-3  1.50 6000000000 ffffffff A",
    ]
    assert (stocks[0] == ours[0], stocks[-1]) == (RELEASE >= "4.9", ours[-1])
