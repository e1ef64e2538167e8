"""Prints what the DSL makes of drawn programs, a line of JSON each: `differential_side.py FIRST_SEED LAST_SEED`."""

import collections
import json
import re
import signal
import sys
import warnings

import cutlass
import numpy as np
from cutlass.cute.runtime import from_dlpack
from drawing import TYPES, indented
from drawing_misread import drawn
from hosting import TVM_FFI, cute, long_vector, module, out

PATIENCE_SECONDS = 120  # For one program, whose loop may never end.


def source(program, names):
    parameters = [f"{name}: {dtype}" if (dtype := name.split("_")[0]) in TYPES else name for name in names]
    lines = [each.dsl for each in indented(program.lines)]
    for place, (code, *_) in enumerate(program.results):
        target, dtype = ("floats", "Float64") if "Float" in code.dtype else ("integers", "Int64")
        lines.append(f"    {target}[{place}] = {dtype}({code.dsl})")
    imports = f"from cutlass import Boolean, select_, {', '.join(TYPES)}"
    head = f"def f(integers, floats, {', '.join(parameters)}):"
    return "\n".join([imports, program.helpers.dsl, "@cute.jit", head, *lines, ""])


def outcome(program, inputs):
    """The types that it saw at each place, and for each set of inputs its results or the words of a refusal."""
    names = [name for name in inputs[0] if re.search(rf"\b{name}\b", source(program, []))]
    types, count = collections.defaultdict(list), len(program.results)

    def seen(place, value):
        types[place].append(type(value).__name__ + (f" {value.type}" if hasattr(value, "owner") else ""))
        return value

    def passed(values):
        return [from_dlpack(each) if isinstance(each, np.ndarray) and "long" not in names else each for each in values]

    traced = module(source(program, names))
    traced.seen = seen
    examples = passed(long_vector() if name == "long" else inputs[0][name] for name in names)
    options = TVM_FFI if "long" in names else ""  # Only that path takes an array with a 64-bit extent.
    try:
        compiled = cute.compile(traced.f, out(count), out(count, cutlass.Float64), *examples, options=options)
    except Exception as error:
        return {"error": str(error)}
    calls = []
    for given in inputs:
        integers, floats = np.zeros(count, np.int64), np.zeros(count)
        try:
            compiled(*passed([integers, floats, *map(given.get, names)]))
        except Exception as error:
            calls.append(str(error))
        else:
            results = enumerate(program.results)
            calls.append([(floats if "Float" in each.code.dtype else integers)[i].item() for i, each in results])
    return {"types": types, "calls": calls}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        programs, inputs = drawn(seed)
        for program in programs:
            signal.alarm(PATIENCE_SECONDS)
            print(json.dumps(outcome(program, inputs)), flush=True)
