import sys
from unittest import mock

import cutlass
from cutlass import cute
from cutlass.base_dsl.compiler import Compiler

from fixes_support import host_only


def scenario():
    seen, jit = [], Compiler.jit

    def watching(*args, **kwargs):
        seen.append((sys.stdout, sys.stderr))
        return jit(*args, **kwargs)

    with mock.patch.object(Compiler, "jit", watching):
        cute.compile(host_only, cutlass.Int32(0), options="--gpu-arch sm_80")
    return [streams == (sys.stdout, sys.stderr) for streams in seen]


def test_streams_during_the_compile(fault):
    fault(scenario, cured=[True], symptom=[False])
