"""A model that calls from_dlpack works under torch.compile."""

from harness import fresh


def test_the_graph_breaks_and_the_function_gets_the_real_tensor():
    def scenario():
        import torch
        from cutlass import cute
        from cutlass.cute.runtime import from_dlpack

        @cute.jit
        def add_one(t):
            t[0] += 1

        compiled = cute.compile(add_one, from_dlpack(torch.zeros(2)).mark_layout_dynamic())

        def model(x):
            y = x + 1
            compiled(from_dlpack(y).mark_layout_dynamic())
            return y * 2

        def ranks(x):  # More kinds of tensor than Dynamo's limit on recompiles.
            return [len(from_dlpack(x.view([1] * rank)).shape) for rank in range(1, 11)]

        results = [torch.compile(model, backend="eager")(torch.zeros(2)).tolist() for _ in range(2)]
        return results, torch.compile(ranks, backend="eager")(torch.zeros(1))

    done = fresh(scenario, CUTE_DSL_ARCH="sm_90a")
    assert done.value == ([[4, 2]] * 2, [*range(1, 11)])
