import contextlib
import subprocess
import sys
from unittest import mock

from cutlass.base_dsl import common

from harness import STOCK, run_python, script_for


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


def test_uncaught_errors_show_the_frames_that_stock_shows():
    def scenario():
        import sys

        from cutlass import cute

        def show(action):
            try:
                action()
            except Exception:
                sys.excepthook(*sys.exc_info())

        def mistype():
            try:
                cute.compile(typo, 1)
            except AttributeError:
                int("while handling it")

        show(lambda: cute.no_such_name)  # Before the DSL has installed its filter.

        @cute.jit
        def typo(n: cute.Int32):
            if n > 0:
                cute.math.rsqr(n)

        show(lambda: cute.compile(typo, 1))
        show(lambda: typo(1))
        show(mistype)

    def frames(**variables):
        said = run_python(script, cold=True, CUTE_DSL_ARCH="sm_90a", **variables).stderr
        return [line for line in said.splitlines() if line.startswith("  File")]

    script = script_for(scenario)
    ours = frames()
    assert ours == frames(**STOCK)
    assert any("typo" in line for line in ours)
