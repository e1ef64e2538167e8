import contextlib
from unittest import mock

from cutlass.base_dsl import common


def scenario():
    error = common.DSLRuntimeError("failed")
    with mock.patch.object(common, "_original_excepthook") as reporter, contextlib.suppress(SystemExit):
        common._dsl_excepthook(type(error), error, None)
    return [call.args == (type(error), error, None) for call in reporter.call_args_list]


def test_a_hook_from_before_the_import(fault):
    fault(scenario, cured=[True], symptom=[])
