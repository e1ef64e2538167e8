from unittest import mock

from cutlass._mlir import ir

from fixes_support import compile_store, header_of


def scenario():
    compiled = compile_store()
    with mock.patch.object(ir, "Context", wraps=ir.Context) as contexts:
        header_of(compiled)
    return contexts.call_count


def test_one_context_is_made(fault):
    fault(scenario, cured=1, symptom=2)
