"""The CPU time of tracing the corpus's programs of vLLM, SGLang, b12x and Liger, against stock's.

It fails if ours is above the bound. Run it in an environment that `tools/test.sh downstream-RELEASE` made.
"""

import argparse
import importlib
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import in_turns

BOUND = 1.1
gate, fetched = (importlib.import_module(f"corpus.{name}") for name in ("gate", "fetched"))


def seconds_of_each(pattern, fixed):
    with tempfile.TemporaryDirectory() as folder:
        gate.trace(Path(folder), pattern, fixed)
        records = {path.stem: json.loads(path.read_text()) for path in Path(folder).glob("*.json")}
    for name, record in records.items():
        if record["error"]:
            sys.exit(f"{name} fails {'with us' if fixed else 'on stock'}:\n{record['error']}")
    return {name: record["seconds"] for name, record in records.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=fetched.NAMES, help="only programs whose names match")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sides = in_turns(arguments.rounds, *(partial(seconds_of_each, arguments.pattern, fixed) for fixed in (False, True)))
    # On a shared machine, noise only ever adds time.
    stock, ours = ({name: min(each[name] for each in rounds) for name in rounds[0]} for rounds in sides)
    if not stock:
        sys.exit(f"No program matches {arguments.pattern}")
    for name in sorted(stock, key=lambda name: stock[name] - ours[name])[:5]:
        print(f"{name:60} stock {stock[name]:6.2f} s  ours {ours[name]:6.2f} s")
    theirs, mine = sum(stock.values()), sum(ours.values())
    verdict = f"ours/stock {mine / theirs:.3f}, bound {BOUND}"
    print(f"{f'All {len(stock)} programs':60} stock {theirs:6.2f} s  ours {mine:6.2f} s  {verdict}")
    sys.exit(mine > BOUND * theirs)


if __name__ == "__main__":
    main()
