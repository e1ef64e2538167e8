import ast
import re

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import RELEASE, ROOT, STOCK, run_python

_NOT_GIVEN = object()


@pytest.fixture(params=["fixed", "stock"])
def fault(request):
    """Checks the fault of the fix that the test's file is named after, once with the package on and once with it off.

        fault(scenario, cured=4, symptom=0)
        fault(scenario, cured=4, error="a regular expression")

    `scenario` is a function at the top level of that file. It runs in a fresh process, and returns a Python literal.
    Stock must return `symptom`, or fail with the words of `error`, on just the releases that the fix's decorators
    name. Everywhere else the scenario must return `cured`. Other keywords go to `run_python`: variables, or `cold`.
    """
    (fix,) = (fix for fix in fixes() if request.path.stem == f"test_{fix.name.replace('-', '_')}")
    is_stock = request.param == "stock"

    def check(scenario, *, cured, symptom=_NOT_GIVEN, error=None, **options):
        assert (symptom is _NOT_GIVEN) != (error is None), "give either the symptom or the error"
        assert symptom != cured
        options |= STOCK if is_stock else {}
        done = run_python(ROOT / "tests/support/observe.py", request.path, scenario.__name__, check=False, **options)
        said = f"status {done.returncode}:\n{done.stdout}\n{done.stderr}"
        has_the_fault = is_stock and fix.targets_on(RELEASE)
        if has_the_fault and error:
            assert done.returncode and re.search(error, said, re.DOTALL), said
        else:
            _, marker, value = done.stdout.rpartition("\nreturned ")
            assert marker and not done.returncode, said
            assert ast.literal_eval(value.partition("\n")[0]) == (symptom if has_the_fault else cured)

    return check
