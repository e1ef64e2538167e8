"""Undoing `wide-addresses` in a module's text, wherever a 64-bit coordinate is provably a copy of a 32-bit one."""

import re

OPERATION = re.compile(r'\s*(?P<result>%\w+)(:\d+)? = "(?P<name>[\w.]+)"\((?P<operands>.*?)\)')
VALUE = re.compile(r"%[\w#]+")
LEAF = re.compile(r"\?(?:\{.*?\})?|[^(),]+")
# What lies between `crd2idx` and the `add_offset` of a `domain_offset`. None of them computes anything.
REPACKING = ("cute.get_leaves", "cute.to_int_tuple", "cute.get_scalars", "cute.make_int_tuple")


def with_narrow_coordinates(module):
    """The operation that follows each copy takes the original, and the copy goes with all that computed it."""
    kept, copy = [], None
    for line in module.splitlines(keepends=True):
        if copy:
            (name, of_type), (narrow_name, narrow_type) = map(_name_and_type, copy)
            line = re.sub(rf"{name}\b", narrow_name, line).replace(of_type, narrow_type)
        copy = None
        if '"cute.make_coord"' in line and "{i64" in line and (found := _original_of(line, kept)):
            original, count = found
            copy = line, original
            del kept[-count:]
        else:
            kept.append(line)
    return "".join(kept)


def _name_and_type(line):
    return OPERATION.match(line)["result"], line.rpartition(" -> ")[2].strip()


def _original_of(line, earlier):
    """The line of the same coordinate in 32 bits, and the number of lines before this one that only widen it."""
    count = 0

    def operand_of(value, name, ending=""):
        """If the next line back defines the value in this way. Of a constant, it gives the number."""
        nonlocal count
        previous = earlier[-1 - count].rstrip()
        match = OPERATION.match(previous)
        if not (match and (match["result"], match["name"]) == (value, name) and previous.endswith(ending)):
            return None
        count += 1
        return match["operands"] or re.search(r"value = (-?\d+)", previous)[1]

    def narrowed(text, value):
        nonlocal count
        start, divisor = count, re.search(r"div=(\d+)", text)
        aligned = operand_of(value, "cute.assume", f"<divby {divisor[1]}>") if divisor else value
        index = operand_of(aligned, "arith.index_cast", "(index) -> i64")
        if not (number := operand_of(index, "arith.index_cast", "(i32) -> index")):
            count = start
            return text, value
        if constant := operand_of(number, "arith.constant"):
            is_sound = not divisor or int(constant) % int(divisor[1]) == 0
            return constant if is_sound else "?", None
        return _in_32_bits(text), operand_of(number, "cute.get_scalars") or number

    brackets, leaves = _coordinate(line)
    narrow = brackets, [narrowed(*leaf) if "i64" in leaf[0] else leaf for leaf in reversed(leaves)][::-1]
    # The projection of a tile may stand between.
    for candidate in earlier[-count - 2 : -count] if count else ():
        if '"cute.make_coord"' in candidate and _coordinate(candidate) == narrow:
            return candidate, count
    return None


def _coordinate(line):
    """Its brackets, and the text of each leaf with its run-time value, if it has one."""
    text, values = line.split('"')[-2], iter(VALUE.findall(OPERATION.match(line)["operands"]))
    return LEAF.sub("", text), [(leaf, next(values) if leaf[0] == "?" else None) for leaf in LEAF.findall(text)]


def _in_32_bits(text):
    return text.replace("{i64}", "").replace("{i64 ", "{").replace("i64", "i32")


def without_widths_of_offsets(module):
    """From `crd2idx` to `add_offset`. Any other use of such an offset still shows its width."""
    lines, offsets = [], set()
    for line in module.splitlines(keepends=True):
        if match := OPERATION.match(line):
            takes_an_offset = not offsets.isdisjoint(VALUE.findall(match["operands"]))
            is_an_offset = match["name"] == "cute.crd2idx" or (takes_an_offset and match["name"] in REPACKING)
            (offsets.add if is_an_offset else offsets.discard)(match["result"])
            if is_an_offset:
                line = _in_32_bits(line)
            elif takes_an_offset and match["name"] == "cute.add_offset":
                line = re.sub(r'!cute.int_tuple<".*?">', lambda found: _in_32_bits(found[0]), line)
        lines.append(line)
    return "".join(lines)
