"""The generated pages say what the code says."""

import sys
from pathlib import Path

import click
import pytest

from harness import ROOT, sh


@pytest.mark.once
def test_the_reference_is_current():
    # With -S no .pth file runs, so the DSL cannot be imported.
    packages = Path(click.__file__).parents[1]
    done = sh(sys.executable, "-S", ROOT / "tools/make_reference.py", "--check", check=False, PYTHONPATH=str(packages))
    assert (done.returncode, done.stderr) == (0, "")
