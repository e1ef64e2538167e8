"""Unpack the Python files of the wheels that tests/downstream/sources.txt pins into .venvs/sources, for the corpus.

python tools/fetch_sources.py

Installing those packages would take many gigabytes. A second run does nothing unless the pins have changed.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "tests/downstream/sources.txt"
SOURCES = ROOT / ".venvs/sources"
KEPT = (".py", ".json", ".yaml", "/METADATA")
# Nothing native is kept, so every machine takes the same wheels.
WHEELS = ("--python-version=3.12", "--platform=manylinux_2_28_x86_64", "--platform=manylinux_2_34_x86_64")


def fetch(folder: Path, pin: str) -> None:
    fetched = folder / "pin.txt"
    if fetched.exists() and fetched.read_text() == pin:
        return
    with tempfile.TemporaryDirectory() as downloads:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, *WHEELS, "--dest", downloads, pin], check=True)
        shutil.rmtree(folder, ignore_errors=True)
        with zipfile.ZipFile(next(Path(downloads).iterdir())) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.endswith(KEPT)])
    fetched.write_text(pin)  # Last, so that an interrupted run starts again.


if __name__ == "__main__":
    for line in PINS.read_text().splitlines():
        if words := line.partition("#")[0].split():
            fetch(SOURCES / words[0], words[1])
