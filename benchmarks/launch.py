"""The time of a call from Python, on stock and with this package.

With --gpu each call launches a kernel. Without, the host function does next to nothing, which leaves only the part that
we change.
"""

import argparse
import json
import time
import timeit

from measuring import in_turns, pythons, run


def measure(has_kernel):
    import numpy as np
    from cuda.bindings.driver import CUstream
    from cutlass import BFloat16, Float32, Int32, cute
    from cutlass.cute.runtime import from_dlpack, make_ptr

    @cute.kernel
    def idle():
        pass

    def launch():
        if has_kernel:
            idle().launch(grid=(1, 1, 1), block=(1, 1, 1))

    @cute.jit
    def bare(a, b):
        launch()

    @cute.jit
    def single(a):
        launch()

    @cute.jit
    def annotated(a: Float32, b: Int32):
        launch()

    @cute.jit
    def bfloat(a: BFloat16, b):
        launch()

    @cute.jit
    def copy(a, b, c):
        a[0] = b[0] + c[0]  # A tensor that the program does not use needs no comparison.
        launch()

    @cute.jit
    def tiled(a, b, c):
        a, b, c = (cute.zipped_divide(each, (1, 4)) for each in (a, b, c))
        for i in range(cute.size(c, mode=[1])):
            c[None, i] = a[None, i].load() + b[None, i].load()
        launch()

    def wrapped():
        return from_dlpack(array, 16).mark_layout_dynamic()

    def timed(statement, **names):
        timer = timeit.Timer(statement, timer=time.thread_time, globals=names)
        return min(timer.repeat(number=300, repeat=30)) / 300

    array = np.zeros((8, 8), np.float32)
    cases = {
        "three tensors, reused": (copy, (wrapped(), wrapped(), wrapped()), ""),
        "three NumPy arrays": (copy, (array, array, array), ""),
        "two pointers": (bare, (make_ptr(Float32, 64), make_ptr(Float32, 64)), ""),
        "a tensor and a stream": (bare, (wrapped(), CUstream(0)), ""),
        "one tensor": (single, (wrapped(),), ""),
        "a stream and None": (bare, (CUstream(0), None), ""),
        "Python numbers": (bare, (1.5, 2), ""),
        "annotated numbers": (annotated, (1.5, 2), ""),
        "Float32 and Int32 objects": (annotated, (Float32(1.5), Int32(2)), ""),
        "one Float32 object": (bare, (Float32(1.5), None), ""),
        "one Float32 object and a stream": (bare, (Float32(1.5), CUstream(0)), ""),
        "one Int32 object": (bare, (Int32(2), None), ""),
        "numbers in a tuple": (bare, ((1.5, 2), None), ""),
        "one bfloat": (bfloat, (1.5, None), ""),
        "one BFloat16 object": (bfloat, (BFloat16(1.5), None), ""),
        "TVM-FFI": (annotated, (1.5, 2), "--enable-tvm-ffi"),
    }
    seconds = {}
    for label, (function, arguments, options) in cases.items():
        compiled = cute.compile(function, *arguments, options=options)
        seconds[label] = timed("compiled(*arguments)", compiled=compiled, arguments=arguments)
    for label, wrap in (("dynamic", wrapped), ("static", lambda: from_dlpack(array))):
        compiled = cute.compile(copy, wrap(), wrap(), wrap())
        seconds[f"three {label} tensors, wrapped anew"] = timed("f(wrap(), wrap(), wrap())", f=compiled, wrap=wrap)
    tensors = [from_dlpack(array) for _ in range(3)]
    for label, call in {"an empty": lambda: annotated(1.5, 2), "a tiling": lambda: tiled(*tensors)}.items():
        timer = timeit.Timer(call, timer=time.thread_time)
        seconds[f"{label} @cute.jit function"] = min(timer.repeat(number=3, repeat=60)) / 3
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="launch a kernel in each call")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.gpu)))
        return
    arguments, variables = (["--gpu"], {}) if options.gpu else ([], {"CUTE_DSL_ARCH": "sm_90a"})
    with pythons() as (folder, *sides):

        def measurement(python):
            command = python, __file__, "--measure", *arguments
            return lambda: json.loads(run(*command, CUTE_DSL_CACHE_DIR=folder / "cache", **variables)[1])

        stock, ours = in_turns(options.rounds, *map(measurement, sides))
    for label in stock[0]:
        # Whole processes differ by more than the effect, so only the fastest of each side says much.
        theirs, mine = (1e6 * min(each[label] for each in side) for side in (stock, ours))
        print(f"{label:40} stock {theirs:5.2f} us  ours {mine:5.2f} us  stock/ours {theirs / mine:.2f}")


if __name__ == "__main__":
    main()
