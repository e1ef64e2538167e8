"""Draws programs round what stock misreads: unsigned values that it shows as signed, and 64-bit extents.

The true answer is that of Python's integers.
"""

import numpy as np
from drawing import INTEGERS, LENGTH, TYPES, UNSIGNED, VIEWS, Code, Drawer, Program, Result, both, indented, kind
from drawing_lists import ListDrawer

COMPARISONS = [f"({{}} {op} {{}})" for op in ("<", "<=", ">", ">=", "==", "!=")]
EXTREMES = ["min({}, {})", "max({}, {})"]
# Stock may show the others as unsigned. Then their differences wrap, which a misreading can undo by chance.
SIGNED_VIEWS = [view for view in VIEWS if "domain_offset" in view]
WINDOWS = "(({} - 3) // 2 + 1)"
# Each use, and the longest extent for which it may not be refused.
USES_OF_EXTENTS = {
    **dict.fromkeys(["Int64({})", "{}.to(Int64)", "(Int64({}) * 3)", "({} + Int64(Int8_0))"], 2**63),
    "Uint32({})": 2**32 - 1,
    **dict.fromkeys(["({} // 1024)", "({} % 7)", "({} >> 1)", WINDOWS, "({} > 4)"], 2**31 - 1),
    **dict.fromkeys(["min({}, 9)", "max({}, Int32_0)", "Float64({})", "({} if Int8_0 > 0 else Int32_0)"], 2**31 - 1),
}


class Number(int):
    def to(self, dtype):
        return dtype(self)


def _wrapping(dtype):
    least, span = int(np.iinfo(kind(dtype)).min), 256 ** kind(dtype).itemsize
    return lambda value: (int(value) - least) % span + least


# What the DSL's names mean on the side of the truth.
MEANINGS = {each: _wrapping(each) for each in INTEGERS}
MEANINGS |= {"Float32": np.float32, "Float64": float, "Number": Number, "select_": lambda c, a, b: a if c else b}


class MisreadDrawer(Drawer):
    def inputs(self, *, are_small):
        """are_small: stock misreads none of them, nor a small multiple."""
        given = {}
        for dtype in TYPES:
            items = np.array([self.number(dtype) for _ in range(LENGTH)], kind(dtype))
            given[f"t_{dtype}"] = items = items // 32 if are_small and dtype in UNSIGNED else items
            given |= {f"{dtype}_{place}": items[place].item() for place in (0, 1)}
        for dtype in UNSIGNED:
            # Close and in order, so that stock's loops end too.
            top_bit = 2 ** (8 * kind(dtype).itemsize - 1)
            low = self.randrange(4) + (0 if are_small else self.choice([0, top_bit - 4, top_bit, 2 * top_bit - 8]))
            ends = low, low + self.choice([0, 4])
            given |= {f"ends_{dtype}": np.array(ends, kind(dtype)), f"{dtype}_low": ends[0], f"{dtype}_high": ends[1]}
        lengths = [2, 5, 2**20] if are_small else [2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 5, 2**40 + 2**31]
        given["Int64_length"] = length = self.choice(lengths)
        return given | {"long": np.lib.stride_tricks.as_strided(np.zeros(1, np.int8), (length,), (0,))}

    def integer(self, dtype, views=VIEWS):
        code = self.given(dtype, views)
        return code._replace(numpy=f"int({code.numpy})")

    def unsigned(self, depth, dtype):
        """Still known by its true value."""
        form = self.choice(["given", "one", "two", "choice"]) if depth else "given"
        if form == "given":
            return self.integer(dtype)
        if form == "choice":  # Of two parameters, since both sides must show one type.
            text = self.choice(["({0}_0 if Int8_0 > 0 else {0}_1)", "select_(Int8_0 > 0, {0}_0, {0}_1)"]).format(dtype)
            return Code(text, text, dtype)
        a = self.unsigned(depth - 1, dtype)
        if form == "one":
            return both(self.choice(["({} >> 1)", "({} // 3)", "({} % 7)", "({} & 0x7F)", "({} | 1)"]), dtype, a)
        b = self.unsigned(depth - 1, self.choice([dtype, dtype, self.choice(UNSIGNED)]))
        quotient = "({} // (({} | 3) ^ 2))"  # By neither 0 nor what stock takes for -1, which would end the process.
        return both(self.choice(["({} & {})", "({} | {})", "({} ^ {})", quotient, *EXTREMES]), dtype, a, b)

    def promised_read(self):
        dtype = self.choice(UNSIGNED)
        a, form = self.unsigned(self.randrange(3), dtype), self.choice(["cast", "compare"])
        if form == "cast":
            target = self.choice(["Int32", "Int64", "Uint64", "Float32", "Float64"])
            return Result(self.seen(both(target + "({})", target, self.seen(a))))
        b = self.choice([self.unsigned(1, dtype), both(str(self.choice([0, 1, 100, 200])), dtype)])
        return Result(self.seen(both(self.choice(COMPARISONS + EXTREMES), "Int64", *self.sample([a, b], 2))))

    def operand(self, dtype, *, may_overflow=False):
        """It may be negative, or count on being taken for signed."""
        a, b = (self.integer(dtype, SIGNED_VIEWS) for _ in range(2))
        signed = dtype[1:].capitalize()
        texts = ["{}", "{}", "({} - {})", "(({} & 15) - 8)", "({} + -3)", "(-{})", "(~{})"]
        texts += ["({} + {})", "({} * 3)"] * may_overflow
        code = both(self.choice([*texts, signed + "({})"]), dtype, a, b)
        if self.random() < 0.1:  # This extends the sign of the lowest four bits.
            shift = 60 if dtype == "Uint64" else 28
            code = Code(f"(({a.dsl} << {shift}) >> {shift})", f"((({a.numpy} & 15) ^ 8) - 8)", dtype)
        return self.seen(code)

    def any_read(self):
        dtype = self.choice(UNSIGNED)
        form = self.choice(["alone", "compare", "arithmetic"])
        a = self.operand(dtype, may_overflow=form != "compare")  # Stock would get half of those right by chance.
        others = [self.integer(dtype), self.integer(self.choice(INTEGERS)), both(f"({self.randint(-9, 9)})", "Int32")]
        wide = self.choice(["Int64", "Float64"])
        if form == "alone":
            code = both(self.choice(["{}", "({} >> 1)", "({} // 3)", "abs({})"]), wide, a)
        elif form == "compare":
            b = self.choice([*others, self.operand(dtype), self.operand(self.choice(UNSIGNED))])
            code = both(self.choice([self.choice(COMPARISONS), *EXTREMES]), wide, *self.sample([a, b], 2))
        else:  # With a second operand that wraps, or a float that rounds, stock would be right by chance.
            code = both(f"({{}} {self.choice('+-')} {{}})", "Int64", *self.sample([a, self.choice(others)], 2))
        return Result(self.seen(code), is_promised=False)

    def reads(self):
        return Program([], [draw() for draw in [self.promised_read, self.any_read] * 5])

    def unsigned_loop(self):
        dtype, step = self.choice(UNSIGNED), self.choice([1, 1, 3, -1, -2])
        form = self.choice(["{0}_{1}", "{0}({0}_{1})", "cute.domain_offset(0, ends_{0})[{2}]", "ends_{0}[{2}]"])
        ends = [Code(form.format(dtype, name, i), f"{dtype}_{name}") for i, name in enumerate(["low", "high"])]
        head = both(f"for i in range({{}}, {{}}, {step}):", "", *(ends if step > 0 else ends[::-1]))
        reads = {"steps": "1", "last": "Int64({})", "halves": "Int64({} >> 1) & 0xFFFFFFFFFF", "large": "Int64({} > 9)"}
        starts = [both(f"{name} = Int64(0)", "") for name in reads]
        body = [
            both(f"{name} {'=' if name == 'last' else '+='} {text}", "", self.seen(Code("i", "i")))
            for name, text in reads.items()
        ]
        return Program([*starts, head, *indented(body)], [Result(both(name, "Int64")) for name in reads])

    def extents(self):
        uses = self.sample(sorted(USES_OF_EXTENTS), self.randint(1, 2))
        sources = ["long.shape[0]", "cute.make_layout((Int64_length, 2)).shape[0]"]
        if WINDOWS not in uses:  # A known trap: `//` of a size truncates.
            sources.append("cute.size(long)")
        extent = self.seen(Code(self.choice(sources), "Number(Int64_length)"))
        return Program([], [Result(self.seen(both(use, "Int64", extent)), True, USES_OF_EXTENTS[use]) for use in uses])


def drawn(seed):
    """Programs, and the inputs for each, of which the first two sets are small."""
    draw = MisreadDrawer(seed)
    kinds = [draw.program] * 4 + [draw.reads] * 4 + [draw.unsigned_loop, draw.extents] * 2
    kinds += [ListDrawer(seed).program] * 4
    return [each() for each in kinds], [draw.inputs(are_small=number < 2) for number in range(12)]
