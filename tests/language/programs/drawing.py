"""Draws small programs, each written twice: for the DSL, and for NumPy by docs/internals/language.md.

Each value has the type that the DSL shows, and no known trap is drawn, so every result is promised.
"""

import itertools
import random
from typing import NamedTuple

import numpy as np

INTEGERS = ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Int64", "Uint64"]
UNSIGNED = INTEGERS[1::2]
TYPES = [*INTEGERS, "Float32", "Float64"]
LENGTH = 8  # Of the tensor of each type, whose first two items are also scalar parameters.
VIEWS = {
    "{}[3]": 3,
    "cute.domain_offset(2, {})[2]": 4,
    "cute.local_tile({}, (2,), (2,))[1]": 5,
    "cute.zipped_divide({}, (2,))[None, 3][0]": 6,
    "cute.composition({}, cute.make_layout(2, stride=7))[1]": 7,
    "cute.make_tensor({}.iterator + 1, 2)[1]": 2,
    "cute.coalesce({}).load()[4]": 4,
}


class Code(NamedTuple):
    dsl: str
    numpy: str
    dtype: str = ""


class Result(NamedTuple):
    code: Code
    is_promised: bool = True  # Otherwise it must be true only where stock's is.
    longest: int = 2**63  # A call with a longer extent may be refused.


class Program(NamedTuple):
    lines: list[Code]
    results: list[Result]
    must_compile: bool = False  # Even where stock refuses it.
    helpers: Code = Code("", "")  # Functions that the lines call.


def kind(dtype):
    return np.dtype("bool" if dtype == "Boolean" else dtype.lower())


def promoted(a, b):
    """The wider; a float before an integer; of one width, unsigned before signed."""
    if "Float" in a + b:
        return "Float64" if "64" in a + b else "Float32"
    return max(a, b, key=lambda each: (kind(each).itemsize, each[0] == "U"))


def cast(value, dtype, is_explicit=True):
    value, wanted = np.asarray(value), kind(dtype)
    if is_explicit and value.dtype.kind == "i" and wanted.kind == "u":  # It is widened with zeros.
        value = value.astype(f"u{value.itemsize}")
    return value.astype(wanted)[()]


def as_type(code, dtype, is_explicit=True):
    return f"cast({code.numpy}, {dtype!r}, {is_explicit})"


def both(text, dtype, *parts):
    """What is written in the same way for the two."""
    return Code(text.format(*(each.dsl for each in parts)), text.format(*(each.numpy for each in parts)), dtype)


class Drawer(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.counter = itertools.count()

    def seen(self, code):
        """The DSL's side notes the type, and how often Python gets here."""
        return code._replace(dsl=f"seen({next(self.counter)}, {code.dsl})")

    def number(self, dtype):
        if dtype not in INTEGERS:
            return self.randint(-800, 800) / 8
        limits = np.iinfo(kind(dtype))
        edges = [limits.min, limits.max, limits.max // 2 + 1, 0, 1]
        return self.choice([*edges, self.randint(limits.min, limits.max), self.randint(max(limits.min, -9), 9)])

    def constant(self, dtype):
        n = min(self.number(dtype), 2**63 - 1)  # Beside `and` and `or`, the DSL refuses a larger one.
        return Code(f"{dtype}({n})", f"kind({dtype!r}).type({n})", dtype)

    def leaf(self, dtype):
        named = [name for name, each in self.variables.items() if each == dtype]
        if named and self.random() < 0.5:
            return Code(name := self.choice(named), name, dtype)
        code = self.given(dtype)
        return code._replace(dsl=f"{dtype}({code.dsl})") if dtype in UNSIGNED else code

    def given(self, dtype, views=VIEWS):
        """A parameter or an element. If it is unsigned, the DSL may show it as signed."""
        if self.random() < 0.4:
            return Code(f"{dtype}_{(place := self.randrange(2))}", f"t_{dtype}[{place}]", dtype)
        view = self.choice(list(views))
        return Code(view.format(f"t_{dtype}"), f"t_{dtype}[{VIEWS[view]}]", dtype)

    def pair(self, depth, types, *, takes_unsigned_constant=True):
        """Two operands in their common type. One may be a constant."""
        a, b = self.value(depth, types), self.value(depth, types)
        if is_constant := self.random() < 0.35:
            small = self.randint(-9, 9)
            b = self.choice([self.constant(b.dtype), Code(f"({small})", f"np.int32({small})", "Int32")])
        dtype = promoted(a.dtype, b.dtype)
        if dtype in UNSIGNED:
            a = self.converted(a, dtype)
            if is_constant:
                b = self.constant(dtype) if takes_unsigned_constant else self.leaf(dtype)
            b = self.converted(b, dtype)
        return [Code(each.dsl, as_type(each, dtype, False), dtype) for each in self.sample([a, b], 2)]

    def converted(self, code, dtype):
        if code.dtype.startswith("Float") and dtype in INTEGERS:  # Out of range, the result is undefined.
            code = Code(f"min(abs({code.dsl}), 100.0)", f"min(abs({code.numpy}), np.float32(100))")
        return Code(self.choice([f"{dtype}({code.dsl})", f"({code.dsl}).to({dtype})"]), as_type(code, dtype), dtype)

    def value(self, depth, types=TYPES):
        if depth == 0:
            return self.leaf(self.choice(types))
        forms = [self.conversion, self.unary, self.binary, self.binary, self.binary, self.divide, self.selection]
        # Stock refuses the whole program for a reduction of integers.
        form = self.reduction if self.random() < 0.03 else self.choice([*forms, self.element])
        code = form(depth - 1, types)
        return self.seen(code) if self.random() < 0.5 else code

    def conversion(self, depth, types):
        return self.converted(self.choice([self.value, self.condition])(depth), self.choice(types))

    def unary(self, depth, types):
        a = self.value(depth, types)
        texts = ["(-{})"] + ["abs({})"] * (a.dtype not in UNSIGNED) + ["(~{})"] * (a.dtype in INTEGERS)
        return both(self.choice(texts), a.dtype, a)

    def binary(self, depth, types):
        op = self.choice(["+", "-", "*", "and", "or", "&", "|", "^", "min", "max"])
        a, b = self.pair(depth, INTEGERS if op in "&|^" else types, takes_unsigned_constant=op not in ("min", "max"))
        return both(op + "({}, {})" if op in ("min", "max") else f"({{}} {op} {{}})", a.dtype, a, b)

    def reduction(self, _, types):
        dtype, op = self.choice(types), self.choice(["MAX", "MIN"])
        start = self.leaf(dtype)
        text = f"{dtype}(t_{dtype}.load().reduce(cute.ReductionOp.{op}, {start.dsl}, 0))"
        return Code(text, f"{op.lower()}(*t_{dtype}, {start.numpy})", dtype)

    def element(self, _, types):
        """Of an operation on whole tensors."""
        first, second = (self.choice(types) for _ in range(2))
        dtype, place = promoted(first, second), self.randrange(LENGTH)
        if dtype in UNSIGNED:
            first = second = dtype
        a, b = (Code(f"t_{each}.load()", f"cast(t_{each}, {dtype!r}, False)") for each in (first, second))
        texts = ["({0} + {1})", "({0} * {1})", "cute.where({0} < {1}, {0} * {1}, {1} - {0})"]
        code = both(self.choice(texts) + f"[{place}]", dtype, a, b)
        return code._replace(numpy=code.numpy.replace("cute.", "np."))

    def divide(self, depth, _):
        """And shift, by a number for which the result is defined."""
        a = self.value(depth, INTEGERS)
        b, op = self.converted(self.value(depth, INTEGERS), a.dtype), self.choice(["//", "%", "<<", ">>"])
        sign = "-" * (a.dtype[0] == "I" and op in "//%" and self.random() < 0.5)
        dsl = f"({sign}(({b.dsl} & {a.dtype}(5)) | {a.dtype}(2)))"
        numpy = as_type(Code("", f"{sign}(({b.numpy} & 5) | 2)"), a.dtype)
        model = f"np.fmod({a.numpy}, {numpy})" if op == "%" else f"({a.numpy} {op} {numpy})"
        return Code(f"({a.dsl} {op} {dsl})", model, a.dtype)

    def selection(self, depth, types):
        a = self.value(depth, types)
        return both("({} if {} else {})", a.dtype, a, self.condition(depth), self.converted(self.value(depth), a.dtype))

    def condition(self, depth):
        form = self.choice(["compare", "compare", "logic", "not", "tuples"]) if depth else "compare"
        op = self.choice(["<", "<=", ">", ">=", "==", "!="])
        if form == "not":
            return both("(not {})", "Boolean", self.choice([self.value, self.condition])(depth - 1))
        if form == "logic":
            parts = [self.seen(self.condition(depth - 1)) for _ in range(self.randint(2, 3))]
            return both(f"({self.choice([' and ', ' or ']).join(['{}'] * len(parts))})", "Boolean", *parts)
        if form == "tuples":
            triple = "({} & 1, {} & 1, {} & 1)"
            code = both(f"({triple} {op} {triple})", "Boolean", *(self.leaf("Int32") for _ in range(6)))
            return code._replace(dsl=f"Boolean{code.dsl}")
        return both(f"({{}} {op} {{}})", "Boolean", *self.pair(depth, TYPES))

    def block(self, depth):
        """Lines that change x and y."""
        lines = []
        for _ in range(self.randint(1, 2)):
            name, form = self.choice("xy"), self.choice(["assign", "if", "for", "while"]) if depth else "assign"
            if form == "assign":
                new = self.converted(self.value(2), self.variables[name])
                lines.append(both(name + " = {}", "", self.seen(new)))
            elif form == "if":
                test = self.condition(1)
                lines += [both("if {}:", "", test), *indented(self.block(depth - 1))]
                lines += [Code("else:", "else:"), *indented(self.block(depth - 1))] * self.randrange(2)
            else:
                lines += self.loop(form, f"i{next(self.counter)}", depth)
        return lines

    def loop(self, form, name, depth):
        dtype, step = self.choice(["Int32", "Int64"] if form == "for" else INTEGERS), self.choice([1, 1, 3, -1, -2])
        limits = np.iinfo(kind(dtype))
        base = self.choice([0, limits.max // 2 - 3] + [-4] * (limits.min < 0))
        ends = [self.leaf(dtype) for _ in range(2)]
        first, last = (
            Code(f"({dtype}({base}) + ({each.dsl} & {dtype}(7)))", f"{base} + int({each.numpy} & 7)") for each in ends
        )
        if form == "for":
            head, tail = [both(f"for {name} in range({{}}, {{}}, {step}):", "", first, last)], []
        else:
            head = [both(f"{name}, {name}_end = {{}}, {{}}", "", first, last), both(f"while {name} < {name}_end:", "")]
            tail = [Code(f"{name} += {dtype}(1)", f"{name} += 1")]
        seen = Code(f"steps += Int64({name} >> 1) & 0xFFFFFFFFFF", f"steps += ({name} >> 1) & 0xFFFFFFFFFF")
        return [*head, *indented([seen, *self.block(depth - 1), *tail])]

    def program(self):
        self.variables = {}
        starts = {name: self.value(2) for name in "xy"}
        self.variables = {name: each.dtype for name, each in starts.items()}
        lines = [both(name + " = {}", "", each) for name, each in starts.items()]
        lines = [Code("steps = Int64(0)", "steps = 0"), *lines, *self.block(self.randint(0, 2))]
        names = {**self.variables, "steps": "Int64"}
        return Program(lines, [Result(self.seen(Code(name, name, dtype))) for name, dtype in names.items()], True)


def indented(lines):
    return [Code(f"    {each.dsl}", f"    {each.numpy}") for each in lines]
