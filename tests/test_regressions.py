"""Each fix's own test passes with the overlay on, and with it off fails on just the releases that the table names."""

import pytest

from cutlass_dsl_fixed.overlay.catalogue import FIXES
from harness import RELEASE, ROOT, STOCK, run_python

pytestmark = pytest.mark.parametrize("fix", FIXES, ids=lambda fix: fix.name)


def run_its_test(fix, **options):
    return run_python(ROOT / f"tests/{fix.topic}/test_fix_{fix.module}.py", **options)


def test_fix_cures_its_fault(fix):
    assert "Ran 1 test" in run_its_test(fix).stderr


@pytest.mark.full
def test_stock_has_the_fault_where_the_table_says(fix):
    assert bool(run_its_test(fix, check=False, **STOCK).returncode) == bool(fix.targets_on(RELEASE))
