"""With a stand-in for PyTorch. tests/downstream/test_torch_compile_graphs.py has the real one."""

import sys
import types
from unittest import mock

import numpy as np
from cutlass.cute.runtime import from_dlpack


def scenario():
    compiler = mock.Mock(disable=mock.Mock(side_effect=lambda function: function))
    seen = []
    with mock.patch.dict(sys.modules, {"torch": types.SimpleNamespace(compiler=compiler), "torch._dynamo": compiler}):
        for compiler.is_dynamo_compiling.return_value in (False, True):
            seen.append((from_dlpack(np.zeros(3), assumed_align=8).shape, compiler.disable.called))
    return seen


def test_it_leaves_the_graph_only_while_dynamo_traces(fault):
    fault(scenario, cured=[((3,), False), ((3,), True)], symptom=[((3,), False), ((3,), False)])
