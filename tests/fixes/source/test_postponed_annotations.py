from __future__ import annotations

from cutlass import Int64, cute


def scenario():
    dtype = Int64

    @cute.struct
    class Pair:
        a: dtype
        b: dtype

    @cute.jit
    def f(n: dtype):
        return n.width

    return (Pair.size_in_bytes(), f(1))


def test_a_struct_and_a_signature_use_a_local_name(fault):
    fault(scenario, cured=(16, 64), error="Struct element only support")
