import re
from pathlib import Path

import pytest

from cutlass_dsl_fixed.overlay.catalogue import fixes


@pytest.mark.once
def test_each_fix_has_a_file_that_checks_its_symptom():
    files = [Path(__file__).parent / fix.topic / f"test_{fix.name.replace('-', '_')}.py" for fix in fixes()]
    assert [file for file in files if not (file.exists() and re.search(r"\bfault\(", file.read_text()))] == []
