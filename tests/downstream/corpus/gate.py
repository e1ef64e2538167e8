"""Trace programs with the package on and off, and hold ours to stock's."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from .comparing import Change, change
from .differences import ALLOWED_EVERYWHERE, WARNED, differences

OUR_WORDS = re.compile(r"(?m)^.*(?:CuTe DSL:|cutlass.dsl.fixed|CUTLASS_DSL_FIXED).*$")
ABOUT_A_SIGN = "takes an unsigned value here for signed"


@dataclass
class Report:
    modules: int = 0
    calls: int = 0  # That reach a launch with us.
    traced: list = field(default_factory=list)
    untraced: dict = field(default_factory=dict)  # The error of each program that traces nothing on stock.
    unfinished: dict = field(default_factory=dict)  # That of each that fails on stock after a trace.
    faults: dict = field(default_factory=dict)


def run(pattern, stock, ours):
    """Fill the two folders with records of the programs whose names match. Those that `stock` has are used again."""
    with ThreadPoolExecutor() as sides:
        _, printed = sides.map(trace, (stock, ours), (pattern, pattern), (False, True))
    report = compare(pattern, stock, ours)
    if lines := OUR_WORDS.findall(printed):
        report.faults["importing the libraries"] = "\n".join(lines)
    return report


def trace(folder, pattern, fixed):
    """Fill the folder with one side's records, and return what the imports printed."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "corpus.tracing", folder.resolve(), pattern, *([] if fixed else ["--reuse"])]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "CUTLASS_DSL_FIXED": str(int(fixed)),
            "CUTLASS_DSL_FIXED_CACHE": "0",
            "CUTE_DSL_DISABLE_FILE_CACHING": "1",
            "CUTE_DSL_ARCH": "sm_100a",
            "CUTE_EXPERIMENTAL_DSL_ARCH": "sm_100a",
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "PYTHONHASHSEED": "0",
            "OMP_NUM_THREADS": "1",  # A fork cannot use its parent's threads.
            "XDG_CACHE_HOME": scratch,
            "FLASHINFER_WORKSPACE_BASE": scratch,
        }
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"tracing with the package {'on' if fixed else 'off'} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def compare(pattern, stock, ours):
    report, listed = Report(), differences(version("nvidia-cutlass-dsl"))
    for path in sorted(ours.glob("*.json")):
        if not re.search(pattern, name := path.stem):
            continue
        theirs, mine = (json.loads((folder / path.name).read_text()) for folder in (stock, ours))
        if not theirs["modules"]:
            report.untraced[name] = theirs["error"] or "it compiles nothing"
            continue
        report.traced.append(name)
        report.modules += len(theirs["modules"])
        report.calls += mine.get("calls", 0)
        if theirs["error"]:
            report.unfinished[name] = theirs["error"]
        if fault := fault_of(theirs, mine, listed.get(name, Change.NONE), may_warn=name in WARNED):
            report.faults[name] = fault
    return report


def fault_of(stock, ours, listed, may_warn=False):
    """What is wrong with our record of a program, if anything."""
    if ours["error"] and (not stock["error"] or len(ours["modules"]) < len(stock["modules"])):
        return f"fails with us:\n{ours['error'][-1500:]}"
    if len(ours["modules"]) != len(stock["modules"]):
        return f"traces {len(ours['modules'])} modules with us, and {len(stock['modules'])} on stock"
    for theirs, mine in zip(stock["refusals"], ours["refusals"], strict=True):
        if mine and not theirs:
            return f"refuses the arguments that it was compiled with:\n{mine[-1500:]}"
    if ours["launches"] != stock["launches"]:
        return f"passes {ours['launches']} arguments to its launches, and {stock['launches']} on stock"
    if lines := [line for line in OUR_WORDS.findall(ours["output"]) if not (may_warn and ABOUT_A_SIGN in line)]:
        return "\n".join(["prints:", *lines])
    found = Change.NONE
    for modules in zip(stock["modules"], ours["modules"], strict=True):
        kind, lines = change(*modules)
        if Change.OTHER in kind:
            return "\n".join(["differs:", *(line[:240] for line in lines[:12])])
        found |= kind & ~ALLOWED_EVERYWHERE
    return None if found == listed else f"has {found}, where differences.py lists {listed}"
