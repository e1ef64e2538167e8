import re
import sys

from harness import ROOT, sh


def test_the_sweep_runs_with_no_gpu():
    done = sh(sys.executable, ROOT / "examples/sweep_tiles.py", CUDA_VISIBLE_DEVICES="")
    assert done.stdout.startswith("compiled 6 tile sizes for sm_90a")
    assert re.findall(r"registers, (\w+)", done.stdout) == ["kept"] * 4 + ["dropped"] * 2
    assert done.stderr == ""
