"""Each fix's own test passes with the overlay on, and with it off fails on just the releases that the table names."""

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes
from harness import RELEASE, ROOT, STOCK, run_python

pytestmark = pytest.mark.parametrize("fix", fixes(), ids=lambda fix: fix.name)


def run_its_test(fix, **options):
    (file,) = ROOT.glob(f"tests/*/test_fix_{fix.name.replace('-', '_')}.py")
    return run_python(file, **options)


def test_fix_cures_its_fault(fix):
    assert "Ran 1 test" in run_its_test(fix).stderr


@pytest.mark.full
def test_stock_has_the_fault_where_the_table_says(fix):
    assert bool(run_its_test(fix, check=False, **STOCK).returncode) == bool(fix.targets_on(RELEASE))
