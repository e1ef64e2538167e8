"""Support a new release of the DSL: add it to the package's tables and to the manual's.

.venvs/tools/bin/python tools/add_release.py 4.9.1      # Needs uv and nm on PATH. Takes a few minutes.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASES = ROOT / "python/cutlass_dsl_fixed/wheels/releases.py"
RUNTIMES = ROOT / "python/cutlass_dsl_fixed/aot/writing/runtime_releases.py"


def numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def add_to_the_list(release: str) -> list[str]:
    text = RELEASES.read_text()
    (listed,) = re.findall(r"^RELEASES = \([^)]*\)", text, re.MULTILINE)
    releases = sorted({release, *re.findall(r"[\d.]+", listed)}, key=numbers)
    RELEASES.write_text(text.replace(listed, f"RELEASES = {tuple(releases)}".replace("'", '"')))
    return releases


def functions_of_the_runtime(release: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        wheel = f"nvidia-cutlass-dsl-libs-cu13=={release}"
        install = [
            "uv",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--python",
            sys.executable,
            "--target",
            folder,
            wheel,
        ]
        subprocess.run(install, check=True)
        (runtime,) = Path(folder).rglob("lib/libcute_dsl_runtime.so")
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--just-symbols", runtime], text=True)
    return set(symbols.split())


def add_the_runtimes_functions(release: str, added: set[str]) -> None:
    text = RUNTIMES.read_text()
    if added and f'"{release}"' not in text:
        names = textwrap.fill(" ".join(sorted(added)), 116, initial_indent=" " * 8, subsequent_indent=" " * 8)
        RUNTIMES.write_text(text.replace("\n}\n", f'\n    "{release}": """\n{names}""",\n}}\n', 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="such as 4.9.1")
    release = parser.parse_args().release
    if not re.fullmatch(r"\d+\.\d+\.\d+", release):
        parser.error(f"{release!r} is not the number of a final release, such as 4.9.1")
    functions = functions_of_the_runtime(release)  # First, so that a mistyped release changes nothing.
    releases = add_to_the_list(release)
    before = functions_of_the_runtime(releases[releases.index(release) - 1])
    if lost := before - functions:
        print(f"The runtime has lost {', '.join(sorted(lost))}, which {RUNTIMES.name} cannot express. Mend that.")
    add_the_runtimes_functions(release, functions - before)
    for tool in ("make_removed_names.py", "make_reference.py"):
        variables = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
        subprocess.run([sys.executable, ROOT / "tools" / tool], check=True, env=variables)
    print(f"Now run: tools/test.sh --full {release} downstream-{release}")
    print("docs/internals/contributing.md lists the other steps.")


if __name__ == "__main__":
    main()
