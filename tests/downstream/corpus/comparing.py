"""How a module that was traced with the package on stands to stock's. Both are MLIR text in the generic form.

Each value is renamed after the operation that defines it, so an added operation changes no line but its own.
"""

import difflib
import hashlib
import re
from collections import Counter
from enum import Flag, auto
from functools import reduce
from itertools import combinations
from operator import or_

from .widening import with_narrow_coordinates, without_widths_of_offsets

VALUE = re.compile(r"%\w+")
OPERATION = re.compile(r'\s*(?:(?P<results>%[^=]*) = )?"(?P<name>[\w.]+)"\(')
# These neither read nor write memory, so two with the same operands are one value.
PURE = re.compile(
    r"arith\.\w+|llvm\.mlir\.constant"
    r"|cute\.(get_(iter|layout|leaves|scalars|shape|stride)|to_int_tuple|ptrtoint|size|static|tuple_\w+"
    r"|make_(int_tuple|shape|stride|coord|layout|ordered_layout|tile|view)|select|slice|ceil_div|zipped_divide"
    r"|assume|group_modes|tile_to_shape|deref_arith_tuple_iter|elem_less)"
)
# An `if` that holds one load and else gives zero. For an `or`, the negation of its left side comes first.
LOAD_UNDER_IF = re.compile(
    r"""(?mx)
    (?: ^.*"arith.constant"\(\)\ <{value\ =\ false}.*\n .*"arith.cmpi".*\(i1,\ i1\).*\n )?
    ^(?P<result>\ *%\w+\ =\ ) "scf.if".*\n
    \ *(?P<loaded>%\w+)\ =\ (?P<load>"cute.memref.load".*)\n \ *"scf.yield"\((?P=loaded)\).*\n
    \ *},\ {\n
    \ *(?P<zero>%\w+)\ =\ "arith.constant".*\n \ *"scf.yield"\((?P=zero)\).*\n
    \ *}\).*
    """
)
# A division whose divisor is 1 where the left side has decided.
DIVISION_UNDER_SELECT = re.compile(
    r"""(?mx)
    (?: ^.*"arith.constant"\(\)\ <{value\ =\ false}.*\n .*"arith.cmpi".*\(i1,\ i1\).*\n )?
    ^\ *(?P<one>%\w+)\ =\ "arith.constant"\(\)\ <{value\ =\ 1\ .*\n
    \ *(?P<chosen>%\w+)\ =\ "arith.select"\(%[\w\#]+,\ (?P<divisor>%[\w\#]+),\ (?P=one)\).*\n
    (?P<division>.*"arith.\w*(?:div|rem)[su]i"\(%[\w\#]+,\ ) (?P=chosen)\b
    """
)
SIGNED = re.compile(r'"arith\.(ext|max|min)si"')
LOAD = "cute.memref.load"
TYPE_ALIAS = re.compile(r"(?m)^(!memref_\w+) = (.*)\n")
RETURN_IF_ERROR = "cuda.return_if_error"
SHARED_MEMORY_PER_SM = f", smem.max_smem_per_mp = {228 << 10} : i64"  # Of compute capabilities 9.0 and 10.0.


class Change(Flag):
    NONE = 0
    # Host code has every operation of stock's, in order and on the same operands. The rest is pure or returns an error.
    GUARD = auto()
    # Where stock cuts a 64-bit value to 32 bits and widens it again, we use the value. They agree wherever it fits.
    UNCUT = auto()
    # With no GPU to ask, stock omits the SM's shared memory, and `min_blocks_per_mp` loses its carve-out. We state it.
    CARVEOUT = auto()
    # A load on the right side of `and` or `or`, which stock always runs, stands under an `if`, and a division
    # there takes 1 for its divisor.
    SHORT_CIRCUIT = auto()
    # Up to 4.8.1, stock evaluates the left side of `and` or `or` again. We lack those repeats, which write nothing.
    ONCE = auto()
    # A widening, a maximum or a minimum differs in its sign, since stock takes an unsigned value for signed.
    UNSIGNED = auto()
    # A slice, a tile, an offset or an element takes a 64-bit copy of stock's coordinate, and has stock's type.
    WIDE = auto()
    OTHER = auto()


# What a comparison can be told to ignore, with the smallest sets first.
_KINDS = (Change.ONCE, Change.UNCUT, Change.UNSIGNED)
IGNORABLE = [reduce(or_, some, Change.NONE) for size in range(len(_KINDS) + 1) for some in combinations(_KINDS, size)]


def change(stock, ours):
    """The kind of change, and the lines that show it."""
    if _without_host_name(stock) == _without_host_name(ours):
        return Change.NONE, []
    if (narrow := with_narrow_coordinates(ours)) != ours:
        kind, lines = change(*map(without_widths_of_offsets, (stock, narrow)))
        return kind | Change.WIDE, lines
    if SHARED_MEMORY_PER_SM in ours and "smem.max_smem_per_mp" not in stock:
        kind, lines = change(stock, ours.replace(SHARED_MEMORY_PER_SM, ""))
        return kind | Change.CARVEOUT, lines
    (their_rest, their_count), (rest, count) = map(_without_short_circuits, (stock, ours))
    if count > their_count:
        kind, lines = change(their_rest, rest)
        return kind | Change.SHORT_CIRCUIT, lines
    for ignored in IGNORABLE:
        (their_host, their_kernels), (host, kernels) = (_host_and_kernels(each, ignored) for each in (stock, ours))
        if kernels == their_kernels and host == their_host:
            return ignored, []
        if kernels == their_kernels and _only_adds_guards(their_host, host):
            return ignored | Change.GUARD, []
    lines = difflib.unified_diff(their_kernels + their_host, kernels + host, "stock", "ours", n=0, lineterm="")
    return Change.OTHER, list(lines)


def _without_short_circuits(module):
    """And how many there were."""
    module, loads = LOAD_UNDER_IF.subn(r"\g<result>\g<load>", module)
    module, divisions = DIVISION_UNDER_SELECT.subn(r"\g<division>\g<divisor>", module)
    return module, loads + divisions


def _only_adds_guards(stock, ours):
    matched, added = 0, set()
    for line in ours:
        if matched < len(stock) and line == stock[matched]:
            matched += 1
        else:
            added.add(_operation(line))
    return matched == len(stock) and all(name == RETURN_IF_ERROR or PURE.fullmatch(name) for name in added)


def _operation(line):
    return match["name"] if (match := OPERATION.match(line)) else ""


def _host_and_kernels(module, ignored):
    if Change.UNSIGNED in ignored:
        module = SIGNED.sub(r'"arith.\1ui"', module)
    host, kernels, in_kernels = [], [], False
    for line in _renamed(_without_aliases(_without_host_name(module)).splitlines(), ignored):
        in_kernels |= line.startswith('  "gpu.module"')
        (kernels if in_kernels else host).append(line)
        in_kernels &= not line.startswith("  })")
    return host, kernels


def _without_host_name(module):
    """Stock puts the values of example arguments in the host function's name, and we do not."""
    return re.sub(r'(?m)^(  "func\.func".*sym_name = )"[^"]*"', r'\1"host"', module)


def _without_aliases(module):
    """MLIR numbers its names for long types in the order of their first use, which a guard can change."""
    types = dict(TYPE_ALIAS.findall(module))
    return re.sub(r"!memref_\w+", lambda alias: types.get(alias[0], alias[0]), TYPE_ALIAS.sub("", module))


def _renamed(lines, ignored):
    uncut, once = Change.UNCUT in ignored, Change.ONCE in ignored
    names, seen, cuts = {}, Counter(), {}
    recent = set()  # The pure operations and loads since the last line of another kind, which may write or branch.
    for line in lines:
        match = OPERATION.match(line)
        defined = VALUE.findall((match["results"] or "") if match else line)  # Its results, or a block's arguments.
        names.update(dict.fromkeys(defined, "%"))
        operands = [names.get(value, value) for value in VALUE.findall(line) if value not in defined]
        anonymous = VALUE.sub(lambda value: names.get(value[0], value[0]), line).strip()
        operation = _operation(line)
        if uncut and operation == "arith.extsi" and line.endswith("(i32) -> i64") and operands[0] in cuts:
            names[defined[0]] = cuts[operands[0]]
            continue
        is_pure, is_a_repeat = PURE.fullmatch(operation), once and anonymous in recent
        if is_pure or operation == LOAD:
            recent.add(anonymous)
        else:
            recent.clear()
        seen[anonymous] += not (is_pure or is_a_repeat)
        for index, value in enumerate(defined):
            names[value] = "%" + hashlib.sha256(f"{anonymous} {seen[anonymous]} {index}".encode()).hexdigest()[:16]
        if operation == "arith.trunci" and line.endswith("(i64) -> i32"):
            cuts[names[defined[0]]] = operands[0]
        if not is_a_repeat:
            yield VALUE.sub(lambda value: names.get(value[0], value[0]), line)
