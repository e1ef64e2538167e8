"""Trace real programs with the package on and off, and compare them. Run it in tests/downstream."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import gate

parser = argparse.ArgumentParser("python -m corpus", description=__doc__)
parser.add_argument("pattern", nargs="?", default="", help="only programs whose names match, such as ^quack or topk")
parser.add_argument("--stock", type=Path, help="keep stock's traces in this folder, and use those that are there")
parser.add_argument("--ours", type=Path, help="keep our traces in this folder")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    folders = arguments.stock or Path(scratch, "stock"), arguments.ours or Path(scratch, "ours")
    report = gate.run(arguments.pattern, *folders)
for name, error in report.untraced.items():
    print(f"{name} does not trace on stock: {error.strip().splitlines()[-1][:160]}")
for name, error in report.unfinished.items():
    print(f"{name} does not finish on stock: {error.strip().splitlines()[-1][:160]}")
for name, fault in report.faults.items():
    print(f"\n{name} {fault}")
counts = f"{report.modules} modules and {report.calls} calls"
print(f"\n{len(report.faults)} faults in {len(report.traced)} programs, which have {counts}")
sys.exit(bool(report.faults or not report.traced))
