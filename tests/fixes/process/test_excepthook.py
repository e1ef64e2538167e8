import contextlib
import subprocess
import sys
from unittest import mock

from cutlass.base_dsl import common

from harness import script_for


def scenario():
    error = common.DSLRuntimeError("failed")
    with mock.patch.object(common, "_original_excepthook") as reporter, contextlib.suppress(SystemExit):
        common._dsl_excepthook(type(error), error, None)
    return [call.args == (type(error), error, None) for call in reporter.call_args_list]


def test_a_hook_from_before_the_import(fault):
    fault(scenario, cured=[True], symptom=[])


def test_a_script_gets_the_readable_message_and_a_session_goes_on():
    def scenario():
        from cutlass import cute

        cute.compile(lambda: None)

    command = [sys.executable, "-i", script_for(scenario)]
    done = subprocess.run(command, input="print('still here')", capture_output=True, text=True)
    assert done.stdout == "still here\n"
    assert "jit" in done.stderr
    assert "Traceback" not in done.stderr
