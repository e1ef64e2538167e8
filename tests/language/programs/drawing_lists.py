"""Draws programs with lists, helpers and second names. The true answer is Python's, and none is promised.

Every change adds something, and every list is read at the end. So a change that stock loses shows in its results.
"""

import random

from drawing import Code, Program, Result, both, indented

HELPERS = """
def add(items, i, x):
    items[i] += x

@cute.jit
def add_up(items, i, x, n):
    for _ in range(n):
        items[i] += x

@cute.jit
def added_up(items, i, x, n):
    for _ in range(n):
        items[i] += x
    return items

@cute.jit
def add_if(items, i, x, n):
    if n > 1:
        add_up(items, i, x, n)
        items[i] += x

@cute.jit
def add_to_a_new_list(items, i, x, n):
    for _ in range(n):
        items = [items[0] + x, items[1] + x]

@cute.jit
def read(items, i, x, n):
    for _ in range(n):
        x += items[i]
    return x
"""
STATEMENTS = [
    *["{a}[{i}] += {x}"] * 3,
    *["total += {a}[{i}]"] * 2,
    "{a} = [{a}[0] + {x}, {a}[1]]",
    "add({a}, {i}, {x})",
    "add_up({a}, {i}, {x}, {n})",
    "add_if({a}, {i}, {x}, {n})",
    "add_to_a_new_list({a}, {i}, {x}, {n})",
    "{a} = added_up({a}, {i}, {x}, {n})",
    "total += read({a}, {i}, Int32({x}), {n})",
]
STARTS = [
    "a, b = [Int32(0), Int32(1)], [Int32(2), Int32(3)]",
    "a, b = [Int32(Int8_1), Int32(1)], [Int32(2), Int32(Int16_1)]",
    "a = b = [Int32(0), Int32(1)]",
    "a, b = [[Int32(0)] * 2] * 2",
]


class ListDrawer(random.Random):
    def block(self, depth):
        lines = []
        for _ in range(self.randint(1, 2)):
            form = self.choice(["statement", "statement", "if", "for"]) if depth else "statement"
            # Each depth has inputs of its own, so that any path can be taken.
            dtype = ["Int8", "Int16", "Int32"][depth]
            count = f"(Int32({dtype}_1) & 3)"
            if form == "statement":
                parts = {"a": self.choice("ab"), "i": self.randrange(2), "x": self.randint(1, 999), "n": count}
                lines.append(both(self.choice(STATEMENTS).format(**parts), ""))
            elif form == "if":
                lines += [both(f"if {dtype}_0 > 0:", ""), *indented(self.block(depth - 1))]
                lines += [both("else:", ""), *indented(self.block(depth - 1))] * self.randrange(2)
            else:
                lines += [both(f"for i{depth} in range({count}):", ""), *indented(self.block(depth - 1))]
        return lines

    def program(self):
        lines = [both("total = Int32(0)", ""), both(self.choice(STARTS), ""), *self.block(2), *self.block(1)]
        results = [Result(both(each, "Int32"), is_promised=False) for each in ("total", "a[0]", "a[1]", "b[0]", "b[1]")]
        return Program(lines, results, helpers=Code(HELPERS, HELPERS.replace("@cute.jit", "")))
