"""Drawn programs with the fixes, on stock and in NumPy: `python differential.py FIRST_SEED LAST_SEED`."""

import collections
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from drawing import cast, kind
from drawing_misread import MEANINGS, drawn


def true_results(program, given):
    names = {**given, **MEANINGS, "np": np, "cast": cast, "kind": kind}
    with np.errstate(all="ignore"):
        exec("\n".join(each.numpy for each in [program.helpers, *program.lines]), names)
        return [as_stored(eval(each.code.numpy, names), each) for each in program.results]


def as_stored(number, result):
    if "Float" in result.code.dtype:
        return float(number)
    # If a number that is too large were wrapped, stock's could equal it by chance.
    return MEANINGS["Int64"](number) if result.is_promised else int(number)


def faults_of_the_trace(program, ours, stock):
    if "error" in ours and (program.must_compile or "error" not in stock):
        yield "does not compile", ours["error"][:400]
    if "error" in ours or "error" in stock:
        return
    for place in sorted({*ours["types"], *stock["types"]}):
        our_types, stocks_types = (each["types"].get(place, []) for each in (ours, stock))
        if set(our_types) != set(stocks_types):
            yield "shows another type", f"seen({place}) is {our_types}, and on stock {stocks_types}"
        if len(our_types) > len(stocks_types):
            yield "runs Python more often", f"seen({place}) runs {len(our_types)} times, not {len(stocks_types)}"


def faults_of_a_call(program, given, ours, stock, *, is_small):
    """ours, stock: the results, or else the words of a refusal."""
    if isinstance(ours, str):
        if "32" not in ours or given["Int64_length"] <= min(each.longest for each in program.results):
            yield "refuses a call", f"with an extent of {given['Int64_length']}: {ours[:400]}"
        return
    stock = stock if isinstance(stock, list) else [None] * len(ours)
    for result, got, stocks, true in zip(program.results, ours, stock, true_results(program, given), strict=True):
        if got == true or not math.isfinite(true):
            continue
        used = {name: value for name, value in given.items() if name in result.code.dsl and name != "long"}
        details = f"{result.code.dsl} as {result.code.dtype} is {got}, on stock {stocks}, in truth {true}, for {used}"
        if stocks == true:
            yield "is wrong where stock is right", details
        elif result.is_promised:
            yield "misses the promised answer", details
        elif is_small and stocks not in (None, got):
            yield "changes what stock does not misread", details


def is_rightly_refused(program, inputs, ours, stock):
    """For a helper's change, in a program that stock gets wrong for some input."""
    if not re.search(r"Have\s.*\sreturn\s", ours.get("error", ""), re.DOTALL):
        return False
    return stock.get("calls") != [true_results(program, given) for given in inputs]


def faults(program, inputs, ours, stock):
    if is_rightly_refused(program, inputs, ours, stock):
        return
    yield from faults_of_the_trace(program, ours, stock)
    for number, call in enumerate(ours.get("calls", [])):
        stocks = stock["calls"][number] if "calls" in stock else None
        yield from faults_of_a_call(program, inputs[number], call, stocks, is_small=number < 2)


def start(seeds, folder, **variables):
    command = [sys.executable, Path(__file__).resolve().with_name("differential_side.py"), *map(str, seeds)]
    variables = {**os.environ, **variables}
    return subprocess.Popen(command, cwd=tempfile.mkdtemp(dir=folder), env=variables, stdout=subprocess.PIPE, text=True)


def next_outcome(side):
    """None if the process has ended. The DSL may print lines of its own."""
    return next((json.loads(line) for line in side.stdout if line.startswith("{")), None)


def compare(first, last, sides):
    counts = collections.Counter()
    for seed in range(first, last + 1):
        programs, inputs = drawn(seed)
        for program in programs:
            ours, stock = map(next_outcome, sides)
            text = "\n".join(each.dsl for each in [*program.lines, *(each.code for each in program.results)])
            if not (ours and stock):
                sys.exit(f"seed {seed}: {'stock' if ours else 'our side'} crashes or hangs in\n{text}")
            found = dict(faults(program, inputs, ours, stock))
            counts.update({"programs": 1, "on stock": "error" not in stock, "differ": bool(found)})
            for fault, details in found.items():
                print(f"seed {seed}: {fault}: {details}")
            if found:
                print(text, end="\n\n", flush=True)
    return counts


if __name__ == "__main__":
    seeds = int(sys.argv[1]), int(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        sides = start(seeds, folder), start(seeds, folder, CUTLASS_DSL_FIXED="0")
        try:
            counts = compare(*seeds, sides)
        finally:
            for side in sides:
                side.kill()
                side.wait()
    print(f"{counts['differ']} of {counts['programs']} programs differ; stock compiles {counts['on stock']}")
    sys.exit(bool(counts["differ"]))
