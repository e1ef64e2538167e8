import runpy
from pathlib import Path

import numpy as np
from cutlass.cute.runtime import from_dlpack


def scenario():
    file = Path("mine.py").absolute()
    file.write_text("from cutlass import cute\n@cute.jit\ndef f(out):\n    out[0] = 1\n")
    f = runpy.run_path(str(file))["f"]
    file.write_text(file.read_text().replace("= 1", "= 22"))
    out = np.zeros(1, np.int32)
    f(from_dlpack(out))
    return out[0].item()


def test_an_edit_after_the_import_changes_nothing(fault):
    fault(scenario, cured=1, symptom=22)
